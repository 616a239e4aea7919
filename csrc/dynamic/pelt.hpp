// Optimal partitioning with the pruning of Killick, Fearnhead and Eckley's PELT.
//
// Departures: several penalties (lanes) share one list of candidates, and so each cost; and pruning
// waits for min_size points. A start beaten by a change at t can still be the best one for ends
// before t + min_size, where that change is not yet allowed.
#pragma once

#include <cstdint>

#include "dynamic/min_plus.hpp"

namespace minpen::dynamic {

// The program for one penalty. Its results do not depend on the other lanes.
class Lane {
 public:
  Lane(double penalty, Index n_points) : penalty_(penalty), last_start_(n_points) {}

  void restart(Index begin) {
    before_.clear(), spent_.clear();
    next_before_ = 0;
    marked_at_ = begin;
    has_marks_ = false;
  }

  void solve_tile(const Sweep& sweep, Index group_begin, int count) {
    const Index n_old = sweep.n_slots() - kTile, first = sweep.start(n_old);
    before_.resize(sweep.n_slots(), kInf), spent_.resize(sweep.n_slots());
    TileMinima minima;
    minima.reset();
    for (Index slot = 0; slot < n_old; slot += kChunk)
      minima.relax(sweep, slot, std::min(kChunk, n_old - slot), &before_[slot]);

    // The tile's own starts depend on each other, so they go one by one.
    for (int point = 0; point < count; ++point) {
      before_[n_old + point] = next_before_;
      spent_[n_old + point] = next_spent_;
      double best = minima.value[point];
      Index winner = best < kInf ? minima.winner(sweep, point, &before_[Index(minima.chunk[point])]) : -1;
      for (Index slot = n_old; slot <= n_old + point; ++slot) {
        const double value = before_[slot] + sweep.cost(slot, point);
        winner = value < best ? slot : winner;
        best = value < best ? value : best;
      }
      next_before_ = best + penalty_;
      next_spent_ = winner < 0 ? kInf : spent_[winner] + sweep.cost(winner, point);
      last_start_[first + point] = std::int32_t(winner < 0 ? group_begin : sweep.start(winner));
    }
  }

  // After a whole tile. Returns whether any candidate may have been pruned.
  bool prune(const Sweep& sweep, Index reached, Index min_size) {
    // Candidates die mostly just after a change, so look less often as the last segment grows.
    if (!has_marks_ && 16 * (reached - marked_at_) >= reached - last_start(reached)) {
      mark_beaten(sweep);
      marked_at_ = reached;
      has_marks_ = true;
    }
    if (!has_marks_ || reached + 1 - marked_at_ < min_size) return false;
    drop_marked();
    has_marks_ = false;
    return true;
  }

  Vec before(Index slot) const { return load(&before_[slot]); }

  void keep(const std::vector<Index>& slots) {
    handicap_.resize(before_.size());  // Marks that still wait move with their candidates.
    for (std::vector<double>* column : {&before_, &spent_, &handicap_}) {
      for (std::size_t to = 0; to < slots.size(); ++to) (*column)[to] = (*column)[slots[to]];
      column->resize(slots.size());
    }
  }

  double cost() const { return next_spent_; }
  Index last_start(Index end) const { return last_start_[end - 1]; }

 private:
  // Marks the candidates that a change after this tile beats. A forbidden segment proves nothing.
  void mark_beaten(const Sweep& sweep) {
    handicap_.resize(sweep.n_slots());
    for (Index slot = 0; slot < sweep.n_slots(); slot += kWidth) {
      const Vec cost = sweep.costs(slot)[kTile - 1];
      const Vec value = cost < kInf ? load(&before_[slot]) + cost : splat(-kInf);
      store(&handicap_[slot], value > next_before_ ? splat(kInf) : Vec{});
    }
  }

  // Also measures the values from the smallest that is left, so that one huge cost, such as that of
  // an outlier which min_size cannot isolate, does not blur all later comparisons.
  void drop_marked() {
    handicap_.resize(before_.size());
    Vec least = splat(kInf);
    for (std::size_t slot = 0; slot < before_.size(); slot += kWidth) {
      const Vec value = load(&before_[slot]) + load(&handicap_[slot]);
      store(&before_[slot], value);
      least = vmin(value, least);
    }
    const double origin = smallest(least);
    if (origin == kInf) return;
    for (double& value : before_) value -= origin;
    next_before_ -= origin;
  }

  double penalty_;
  // By slot: the best penalised value up to and with the change there, which is infinite once the
  // candidate is pruned, and the unpenalised cost of that segmentation.
  std::vector<double> before_, spent_;
  double next_before_ = 0, next_spent_ = 0;  // The same for the next start.
  std::vector<double> handicap_;             // By slot: infinite if marked, otherwise zero.
  Index marked_at_ = 0;
  bool has_marks_ = false;
  std::vector<std::int32_t> last_start_;
};

class Pelt {
 public:
  Pelt(Sweep& sweep, Index n_points, const double* penalties, Index n_lanes) : sweep_(sweep) {
    for (Index i = 0; i < n_lanes; ++i) lanes_.emplace_back(penalties[i], n_points);
  }

  void restart(Index begin, Index end, Index min_size) {
    sweep_.restart(begin, end, min_size);
    for (Lane& lane : lanes_) lane.restart(begin);
    begin_ = reached_ = begin;
    end_ = end;
    min_size_ = min_size;
  }

  // Solves one more tile, and returns the position reached.
  Index advance() {
    const int count = sweep_.advance();
    for (Lane& lane : lanes_) lane.solve_tile(sweep_, begin_, count);
    sweep_.work += Index(lanes_.size()) * (sweep_.n_slots() + kChunk);
    reached_ += count;
    if (reached_ == end_) return reached_;
    bool pruned = false;
    for (Lane& lane : lanes_) pruned |= lane.prune(sweep_, reached_, min_size_);
    if (pruned) compact();
    return reached_;
  }

  const Lane& lane(Index i) const { return lanes_[i]; }

 private:
  // Frees the slots that every lane has pruned, once they are enough to pay for moving the others.
  void compact() {
    const Index n_slots = sweep_.n_slots();
    Index n_dead = n_slots;
    alive_.clear();
    for (Index slot = 0; slot < n_slots; slot += kWidth) {
      Vec least = splat(kInf);
      for (const Lane& lane : lanes_) least = vmin(lane.before(slot), least);
      alive_.push_back(less(least, splat(kInf)));
      n_dead -= __builtin_popcount(alive_.back());
    }
    Index n_to_free = n_dead / kTile * kTile;
    if (8 * n_to_free < n_slots) return;

    kept_.clear();
    for (Index slot = 0; slot < n_slots; ++slot) {
      const bool alive = alive_[slot / kWidth] >> slot % kWidth & 1;
      if (alive || n_to_free-- <= 0) kept_.push_back(slot);
    }
    sweep_.keep(kept_);
    for (Lane& lane : lanes_) lane.keep(kept_);
  }

  Sweep& sweep_;
  std::vector<Lane> lanes_;
  Index begin_ = 0, end_ = 0, min_size_ = 1, reached_ = 0;
  std::vector<unsigned> alive_;  // One bit per slot, one entry per Vec.
  std::vector<Index> kept_;
};

}  // namespace minpen::dynamic
