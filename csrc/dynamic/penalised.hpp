// The exact segmentation for each of several penalties.
//
// Their lanes start out on one list of candidates, and so share each cost. If the cost joins, a lane
// that needs a long list leaves, and later runs alone with most candidates asleep. Alone, it is awake
// up to that same point, so its bits do not depend on the other penalties. The exception is a cost with
// 64 statistics or more, which lanes share for longer.
#pragma once

#include <optional>

#include "dynamic/sleepers.hpp"

namespace minpen::dynamic {

struct Answer {
  double cost = 0;
  std::vector<Index> changes;
};

class Penalised {
 public:
  Penalised(Sweep& sweep, const Index* boundaries, Index n_groups, Index min_size, const double* penalties,
            Index n_penalties)
      : sweep_(sweep),
        boundaries_(boundaries),
        n_points_(boundaries[n_groups]),
        min_size_(min_size),
        penalties_(penalties),
        rows_(sweep.make_rows()),
        patience_(rows_ ? 32 + 6 * sweep.n_statistics() : n_points_),
        sharing_(std::clamp<Index>(sweep.n_statistics() / 32, 1, std::max<Index>(n_penalties, 1))),
        answers_(n_penalties) {
    for (Index i = 0; i < n_penalties; ++i) add_lane(i);
    alone_ = n_penalties == 1;
    alive_.reserve(kUsualSlots), kept_.reserve(kUsualSlots);
  }

  // Solves one more tile, unless all is done.
  bool advance() {
    if (reached_ == n_points_ || lanes_.empty()) return next_pass();
    if (reached_ == boundaries_[group_]) start_group();
    if (asleep_) sweep_.remember();
    const int count = sweep_.advance();
    for (Lane& lane : lanes_) lane.solve_tile(sweep_, count);
    if (asleep_) sleepers_->wake(count);
    sweep_.work += Index(lanes_.size()) * (sweep_.n_slots() + kChunk);
    reached_ += count;
    if (reached_ < boundaries_[group_] && sweep_.prunes() && shorten_list()) compact();
    return true;
  }

  // Progress, counting one pass over the signal for all lanes, and one for each that might leave.
  Index total() const { return n_points_ * (rows_ && answers_.size() > 1 ? Index(answers_.size()) + 1 : 1); }
  Index done() const { return reached_ + (alone_ ? total() - n_points_ * (Index(waiting_.size()) + 1) : 0); }

  const Answer& answer(Index i) const { return answers_[i]; }

 private:
  void add_lane(Index i) {
    lanes_.emplace_back(penalties_[i], n_points_);
    owners_.push_back(i);
  }

  void start_group() {
    sweep_.restart(reached_, boundaries_[++group_], min_size_);
    for (Lane& lane : lanes_) lane.restart(reached_);
    asleep_ = false;
  }

  bool next_pass() {
    sleepers_.reset();
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      Answer& answer = answers_[owners_[i]];
      answer.cost = lanes_[i].cost();
      for (Index end = n_points_; (end = lanes_[i].last_start(end)) > 0;) answer.changes.push_back(end);
      std::reverse(answer.changes.begin(), answer.changes.end());
    }
    lanes_.clear(), owners_.clear();
    if (waiting_.empty()) return false;
    add_lane(waiting_.back());
    waiting_.pop_back();
    alone_ = true;
    reached_ = group_ = 0;
    return true;
  }

  // Returns whether any slots may have been freed.
  bool shorten_list() {
    bool freed = reached_ - boundaries_[group_ - 1] < min_size_;  // No change can lie here.
    for (Index i = Index(lanes_.size()) - 1; i >= 0; --i) {
      Lane& lane = lanes_[i];
      if (lane.prune(sweep_, reached_, min_size_)) {
        asleep_ ? sleepers_->move_origin(reached_) : void(lane.move_origin());
        freed = true;
      }
      if (reached_ - lane.oldest <= patience_ * (alone_ ? 1 : sharing_)) continue;
      freed |= alone_ ? let_sleep() : leave(i);
    }
    return freed;
  }

  bool let_sleep() {
    if (!sleepers_) sleepers_.emplace(sweep_, *rows_, lanes_[0], n_points_);
    if (!asleep_) sleepers_->restart(reached_);
    asleep_ = true;
    return sleepers_->merge_slots(reached_);
  }

  bool leave(Index i) {
    waiting_.push_back(owners_[i]);
    lanes_.erase(lanes_.begin() + i), owners_.erase(owners_.begin() + i);
    return true;
  }

  // Frees the slots that no lane uses, once they are enough to pay for moving the others.
  void compact() {
    const Index n_slots = sweep_.n_slots();
    Index n_dead = n_slots;
    alive_.clear();
    for (Index slot = 0; slot < n_slots; slot += kWidth) {
      Vec least = splat(kInf);
      for (const Lane& lane : lanes_) least = vmin(lane.values(slot), least);
      alive_.push_back(less(least, splat(kInf)));
      n_dead -= __builtin_popcount(alive_.back());
    }
    Index n_to_free = n_dead / kTile * kTile;
    if (8 * n_to_free < n_slots) return;

    kept_.resize(n_slots);
    Index n_kept = 0;
    for (std::size_t slot = 0; slot < std::size_t(n_slots); ++slot) {
      const bool frees = !(alive_[slot / kWidth] >> slot % kWidth & 1) & (n_to_free > 0);
      kept_[n_kept] = slot;
      n_kept += !frees, n_to_free -= frees;
    }
    kept_.resize(n_kept);
    sweep_.keep(kept_);
    for (Lane& lane : lanes_) lane.keep(kept_);
    if (asleep_) sleepers_->keep(kept_);
  }

  Sweep& sweep_;
  const Index* boundaries_;
  const Index n_points_, min_size_;
  const double* penalties_;
  const std::unique_ptr<Rows> rows_;
  const Index patience_;  // A lane with a candidate older than this lets some sleep.
  const Index sharing_;   // How many times cheaper it is to stay together, where the cost is most of the work.
  std::vector<Answer> answers_;

  std::vector<Lane> lanes_;
  std::vector<Index> owners_, waiting_;  // The penalties of the lanes, and of those that left.
  std::optional<Sleepers> sleepers_;
  bool alone_, asleep_ = false;
  Index group_ = 0, reached_ = 0;  // boundaries_[group_] ends the current group.
  std::vector<unsigned> alive_;                   // One bit per slot, one entry per Vec.
  std::vector<Index> kept_;
};

}  // namespace minpen::dynamic
