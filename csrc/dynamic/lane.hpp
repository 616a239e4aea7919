// Optimal partitioning for one penalty, with the pruning of Killick, Fearnhead and Eckley's PELT.
//
// Departure: pruning waits for min_size points. A start beaten by a change at t can still be the best
// one for ends before t + min_size, where that change is not yet allowed.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>

#include "dynamic/min_plus.hpp"

namespace minpen::dynamic {

// Entry i takes entry slots[i], as in Sweep::keep.
template <class T>
void keep_entries(std::vector<T>& column, const std::vector<Index>& slots) {
  for (std::size_t to = 0; to < slots.size(); ++to) column[to] = column[slots[to]];
  column.resize(slots.size());
}

// Its results do not depend on the other lanes that share its sweep.
class Lane {
 public:
  Lane(double penalty, Index n_points) : penalty_(penalty), last_start_(new std::int32_t[n_points]) {}

  void restart(Index begin) {
    for (std::vector<double>* column : {&before, &bound, &spent, &handicap})
      column->clear(), column->reserve(kUsualSlots);
    next_before_ = 0;
    n_alive = 0;
    oldest = begin_ = marked_at_ = begin;
    has_marks_ = false;
  }

  void solve_tile(const Sweep& sweep, int count) {
    const Index n_slots = sweep.n_slots();
    before.resize(n_slots, kInf), bound.resize(n_slots, kInf), spent.resize(n_slots), handicap.resize(n_slots);
    before[n_slots - kTile] = next_before_, spent[n_slots - kTile] = next_spent_;
    choose(sweep, count);
    if (next_before_ < kInf) n_alive += count;  // No change lies within min_size of a group's start.
  }

  // Finds the best last change for each point of the tile. It may run again once more slots are awake.
  void choose(const Sweep& sweep, int count) {
    const Index n_old = sweep.n_slots() - kTile, first = first_ = sweep.start(n_old);
    TileMinima minima;
    minima.reset();
    for (Index slot = 0; slot < n_old; slot += kChunk)
      minima.relax(sweep, slot, std::min(kChunk, n_old - slot), &before[slot]);

    // The tile's own starts depend on each other, so they go one by one.
    const Vec* const own_costs = sweep.costs(n_old);
    double own[kTile], next = before[n_old], next_spent = spent[n_old];
#pragma GCC unroll 8
    for (int point = 0; point < kTile; ++point) {
      best[point] = -kInf;
      if (point >= count) continue;
      before[n_old + point] = own[point] = next;
      spent[n_old + point] = next_spent;
      double least = minima.value[point];
      Index winner = least < kInf ? minima.winner(sweep, point, &before[Index(minima.chunk[point])]) : -1;
#pragma GCC unroll 8
      for (int i = 0; i <= point; ++i) {
        const double value = own[i] + own_costs[i / kWidth * kTile + point][i % kWidth];
        winner = value < least ? n_old + i : winner;
        least = value < least ? value : least;
      }
      best[point] = least;
      next = least + penalty_;
      next_spent = winner < 0 ? kInf : spent[winner] + sweep.cost(winner, point);
      last_start_[first + point] = std::int32_t(winner < 0 ? begin_ : sweep.start(winner));
    }
    next_before_ = next, next_spent_ = next_spent;
  }

  // Whether a slot with this value would win at some point of the tile.
  bool is_beaten(const Sweep& sweep, Index slot, double value) const {
    for (int point = 0; point < kTile; ++point)
      if (loses(point, value + sweep.cost(slot, point), sweep.start(slot))) return true;
    return false;
  }

  // Lets an old slot lower `best`. If it does, the tile must be chosen again.
  bool offer(const Sweep& sweep, Index slot) {
    bool won = false;
    for (int point = 0; point < kTile; ++point) {
      const double value = before[slot] + sweep.cost(slot, point);
      if (!loses(point, value, sweep.start(slot))) continue;
      best[point] = value, last_start_[first_ + point] = std::int32_t(sweep.start(slot));
      won = true;
    }
    return won;
  }

  // After a whole tile. Returns whether any candidate may have been pruned.
  bool prune(const Sweep& sweep, Index reached, Index min_size) {
    // Candidates die mostly just after a change, so look less often as the last segment grows.
    if (!has_marks_ && 16 * (reached - marked_at_) >= std::min(reached - last_start(reached), n_alive)) {
      mark_beaten(sweep);
      marked_at_ = reached;
      has_marks_ = true;
    }
    if (!has_marks_ || reached + 1 - marked_at_ < min_size) return false;
    drop_marked(sweep);
    has_marks_ = false;
    return true;
  }

  // Measures the values from the smallest, so that one huge cost, such as that of an outlier which
  // min_size cannot isolate, does not blur all later comparisons. Returns what it took off.
  double move_origin() {
    Vec least = splat(kInf);
    for (std::size_t slot = 0; slot < before.size(); slot += kWidth) least = vmin(values(slot), least);
    const double origin = smallest(least);
    if (origin == kInf) return 0;
    for (std::size_t slot = 0; slot < before.size(); slot += kWidth) {
      store(&before[slot], load(&before[slot]) - origin);
      store(&bound[slot], load(&bound[slot]) - origin);
    }
    next_before_ -= origin;
    return origin;
  }

  // Of kWidth slots, awake or asleep. Infinite for those that are pruned.
  Vec values(Index slot) const { return vmin(load(&before[slot]), load(&bound[slot])); }

  void keep(const std::vector<Index>& slots) {
    for (std::vector<double>* column : {&before, &bound, &spent, &handicap}) keep_entries(*column, slots);
  }

  double cost() const { return next_spent_; }
  Index last_start(Index end) const { return last_start_[end - 1]; }

  // By slot. At most one of the first two is finite.
  std::vector<double> before;    // Awake: the best penalised value up to and with the change there.
  std::vector<double> bound;     // Asleep: see sleepers.hpp.
  std::vector<double> spent;     // Awake: the unpenalised cost of that segmentation.
  std::vector<double> handicap;  // Infinite if marked for pruning, otherwise zero.

  Index n_alive = 0, oldest = 0;  // About how many slots are in use, and the first one's start.
  double best[kTile];             // The least value at each point of the tile.

 private:
  bool loses(int point, double value, Index start) const {
    return value < best[point] || (value == best[point] && std::isfinite(value) && start < last_start_[first_ + point]);
  }

  // Marks the candidates that a change after this tile beats.
  void mark_beaten(const Sweep& sweep) {
    for (Index slot = 0; slot < sweep.n_slots(); slot += kWidth)
      store(&handicap[slot], final_values(sweep, slot, values(slot)) > next_before_ ? splat(kInf) : Vec{});
  }

  void drop_marked(const Sweep& sweep) {
    n_alive = 0;
    for (std::size_t slot = 0; slot < before.size(); slot += kWidth) {
      const Vec marks = load(&handicap[slot]);
      store(&before[slot], load(&before[slot]) + marks);
      store(&bound[slot], load(&bound[slot]) + marks);
      const unsigned alive = less(values(slot), splat(kInf));
      if (alive && !n_alive) oldest = sweep.start(slot + __builtin_ctz(alive));
      n_alive += __builtin_popcount(alive);
    }
  }

  double penalty_;
  double next_before_ = 0, next_spent_ = 0;  // For the next start.
  Index begin_ = 0, first_ = 0, marked_at_ = 0;
  bool has_marks_ = false;
  std::unique_ptr<std::int32_t[]> last_start_;  // Not zeroed, so that a lane that gives up takes no memory.
};

}  // namespace minpen::dynamic
