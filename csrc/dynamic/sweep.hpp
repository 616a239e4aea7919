// Walks through a group of points a tile at a time, and gives the cost of every segment that runs
// from a candidate start to a point of the tile. Both dynamic programs read their costs here.
#pragma once

#include <algorithm>
#include <vector>

#include "costs/cost.hpp"

namespace minpen::dynamic {

// Candidates sit in slots, in order of their start. The number of slots is a multiple of kTile.
class Sweep {
 public:
  virtual ~Sweep() = default;

  void restart(Index begin, Index end, Index min_size) {
    next_ = begin;
    group_end_ = end;
    min_size_ = std::min(min_size, end - begin);
    resize(0);
  }

  // Opens kTile slots, one for each of the next points, then appends those points to every
  // candidate. Returns how many points the group still had, at most kTile.
  int advance() {
    const Index first = next_, n_old = n_slots();
    const int count = int(std::min<Index>(kTile, group_end_ - first));
    resize(n_old + kTile);
    for (int j = 0; j < kTile; ++j) starts_[n_old + j] = first + j;
    extend(first, count);
    forbid_short_segments(first);
    next_ += count;
    work += n_slots() * n_statistics_;
    return count;
  }

  Index n_slots() const { return Index(starts_.size()); }
  Index start(Index slot) const { return starts_[slot]; }

  // For a slot that begins a Vec: kTile vectors, one per point of the tile, then those of the next
  // kWidth slots, and so on. Past the end of the group they mean nothing.
  const Vec* costs(Index slot) const { return &costs_[slot / kWidth * kTile]; }
  double cost(Index slot, int point) const { return costs(slot)[point][slot % kWidth]; }

  // Slot i takes the candidate of slots[i], which must be at least i. The others are dropped.
  void keep(const std::vector<Index>& slots) {
    for (Index to = 0; to < Index(slots.size()); ++to) {
      const Index from = slots[to];
      if (from == to) continue;
      starts_[to] = starts_[from];
      const Vec* source = statistics(from);
      Vec* target = statistics(to);
      for (Index k = 0, n = n_statistics_; k < n; ++k) target[k][to % kWidth] = source[k][from % kWidth];
    }
    resize(Index(slots.size()));
  }

  Index work = 0;  // A rough count of vector operations, by which callers pace their polling.

 protected:
  virtual void extend(Index first, int count) = 0;

  Vec* statistics(Index slot) { return &statistics_[slot / kWidth * n_statistics_]; }
  Vec* writable_costs(Index slot) { return &costs_[slot / kWidth * kTile]; }
  Mask start_vector(Index slot) const {
    Mask starts{};
    for (int i = 0; i < kWidth; ++i) starts[i] = starts_[slot + i];
    return starts;
  }

  Index n_statistics_ = 0;
  std::vector<Index> starts_;

 private:
  void resize(Index n_slots) {
    starts_.resize(n_slots);
    statistics_.resize(n_slots / kWidth * n_statistics_);
    costs_.resize(n_slots / kWidth * kTile);
  }

  void forbid_short_segments(Index first) {
    const Index latest = first + 1 - min_size_;  // The last start allowed at the tile's first point.
    for (Index slot = n_slots() - kWidth; slot >= 0 && starts_[slot + kWidth - 1] > latest; slot -= kWidth) {
      const Mask starts = start_vector(slot);
      Vec* costs = writable_costs(slot);
      for (int j = 0; j < kTile; ++j) costs[j] = starts > latest + j ? splat(kInf) : costs[j];
    }
  }

  Index next_ = 0, group_end_ = 0, min_size_ = 1;
  std::vector<Vec> statistics_, costs_;
};

// Only these loops are compiled once per cost.
template <class Cost>
class SweepOf final : public Sweep {
 public:
  explicit SweepOf(const CostInput& input) : cost_(input) { n_statistics_ = cost_.n_statistics(); }

 private:
  void extend(Index first, int count) override {
    work += cost_.prepare(starts_[0], first, count);
    const Index end = n_slots(), n_whole = count == kTile ? end - kTile : 0;
    for (Index slot = 0; slot < n_whole; slot += kWidth)
      cost_.template extend<kTile>(statistics(slot), &starts_[slot], first, writable_costs(slot));

    // The new candidates go point by point: each is emptied again until its start comes.
    for (Index slot = n_whole; slot < end; slot += kWidth) {
      Vec *own = statistics(slot), *past_own = own + n_statistics_;
      const Mask starts = start_vector(slot);
      for (int j = int(std::max<Index>(starts_[slot] - first, 0)); j < count; ++j) {
        cost_.template extend<1>(own, &starts_[slot], first + j, writable_costs(slot) + j);
        if (starts_[slot + kWidth - 1] <= first + j) continue;
        const Mask waiting = starts > first + j;
        for (Vec* each = own; each < past_own; ++each) *each = waiting ? Vec{} : *each;
      }
    }
  }

  Cost cost_;
};

}  // namespace minpen::dynamic
