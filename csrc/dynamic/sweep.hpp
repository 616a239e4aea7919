// Walks through a group of points a tile at a time, and gives the cost of every segment that runs
// from a candidate start to a point of the tile. Both dynamic programs read their costs here.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "dynamic/rows.hpp"

namespace minpen::dynamic {

// Room for these is made at once. On a short signal, growing would cost a tenth of the work.
constexpr Index kUsualSlots = 128;

// Candidates sit in slots, in order of their start. The number of slots is a multiple of kTile.
class Sweep {
 public:
  virtual ~Sweep() = default;

  void restart(Index begin, Index end, Index min_size) {
    first_ = begin, count_ = 0;
    group_end_ = end;
    min_size_ = std::min(min_size, end - begin);
    resize(0);
    starts_.reserve(kUsualSlots), costs_.reserve(kUsualSlots / kWidth * kTile);
    statistics_.reserve(std::min(kUsualSlots, end - begin + kTile) / kWidth * n_statistics_);
  }

  // Opens kTile slots, one for each of the next points, then appends those points to every
  // candidate. Returns how many points the group still had, at most kTile.
  int advance() {
    first_ += count_;
    count_ = int(std::min<Index>(kTile, group_end_ - first_));
    const Index n_old = n_slots();
    resize(n_old + kTile);
    for (int j = 0; j < kTile; ++j) starts_[n_old + j] = first_ + j;
    work += prepare();
    extend(0, n_slots());
    return count_;
  }

  Index n_slots() const { return Index(starts_.size()); }
  Index n_statistics() const { return n_statistics_; }
  Index start(Index slot) const { return starts_[slot]; }

  // For a slot that begins a Vec: kTile vectors, one per point of the tile, then those of the next
  // kWidth slots, and so on. Past the end of the group they mean nothing.
  const Vec* costs(std::size_t slot) const { return &costs_[slot / kWidth * kTile]; }
  double cost(std::size_t slot, int point) const { return costs(slot)[point][slot % kWidth]; }

  // Slot i takes the candidate of slots[i], which must be at least i. The others are dropped.
  void keep(const std::vector<Index>& slots) {
    for (Index to = 0; to < Index(slots.size()); ++to) {
      const Index from = slots[to];
      if (from == to) continue;
      starts_[to] = starts_[from];
      copy_set(statistics_.data(), from, statistics_.data(), to, n_statistics_);
    }
    resize(Index(slots.size()));
  }

  virtual bool prunes() const = 0;

  // The rest serves sleepers.hpp.

  // Null if the cost does not join.
  virtual std::unique_ptr<Rows> make_rows() const = 0;

  // Between tiles, a slot may be given other statistics, and a start that keeps the order.
  Vec* statistics() { return statistics_.data(); }
  void set_start(Index slot, Index start) { starts_[slot] = start; }

  // Before a tile, keeps the statistics as they are, so that slots can be inserted after it.
  void remember() { remembered_ = statistics_; }
  const Vec* remembered() const { return remembered_.data(); }

  // Puts kTile candidates behind an old slot. `row` has their statistics before the tile.
  void insert(Index slot, const Index* starts, const Vec* row) {
    const Index own = slot / kTile * kTile, next = own + kTile, row_size = kRunsPerRow * n_statistics_;
    starts_.insert(starts_.begin() + slot + 1, starts, starts + kTile);
    costs_.insert(costs_.begin() + next / kWidth * kTile, kRunsPerRow * kTile, Vec{});
    for (std::vector<Vec>* rows : {&statistics_, &remembered_})
      rows->insert(rows->begin() + next / kTile * row_size, row_size, Vec{});
    Vec* const before = remembered_.data();
    for (Index from = slot + 1; from < next; ++from) copy_set(before, from, before, from + kTile, n_statistics_);
    for (int i = 0; i < kTile; ++i) copy_set(row, i, before, slot + 1 + i, n_statistics_);
    std::copy_n(before + own / kTile * row_size, 2 * row_size, statistics(own));
    extend(own, next + kTile);
    work += (n_slots() - next) * n_statistics_ / kTile;
  }

  Index work = 0;  // A rough count of vector operations, by which callers pace their polling.

 protected:
  virtual Index prepare() = 0;
  virtual void append_tile(Index from, Index to) = 0;

  Vec* statistics(std::size_t slot) { return &statistics_[slot / kWidth * n_statistics_]; }
  Vec* writable_costs(std::size_t slot) { return &costs_[slot / kWidth * kTile]; }
  Mask start_vector(Index slot) const {
    Mask starts{};
    for (int i = 0; i < kWidth; ++i) starts[i] = starts_[slot + i];
    return starts;
  }

  Index n_statistics_ = 0;
  std::vector<Index> starts_;
  Index first_ = 0;  // The tile's first point,
  int count_ = 0;    // and how many it has.

 private:
  void resize(Index n_slots) {
    starts_.resize(n_slots);
    statistics_.resize(n_slots / kWidth * n_statistics_);
    costs_.resize(n_slots / kWidth * kTile);
  }

  // Appends the tile to some rows of slots, and forbids their short segments.
  void extend(Index from, Index to) {
    append_tile(from, to);
    work += (to - from) * n_statistics_;
    const Index latest = first_ + 1 - min_size_;  // The last start allowed at the tile's first point.
    for (Index slot = to - kWidth; slot >= from && starts_[slot + kWidth - 1] > latest; slot -= kWidth) {
      const Mask starts = start_vector(slot);
      Vec* costs = writable_costs(slot);
      for (int j = 0; j < kTile; ++j) costs[j] = starts > latest + j ? splat(kInf) : costs[j];
    }
  }

  Index group_end_ = 0, min_size_ = 1;
  std::vector<Vec> statistics_, remembered_, costs_;
};

// Only these loops, and those of RowsOf, are compiled once per cost.
template <class Cost>
class SweepOf final : public Sweep {
 public:
  template <class... Arguments>
  explicit SweepOf(const Arguments&... arguments) : cost_(arguments...) {
    n_statistics_ = cost_.n_statistics();
  }

  bool prunes() const override { return Cost::kPrunes; }

  std::unique_ptr<Rows> make_rows() const override {
    if constexpr (Cost::kJoins) return std::make_unique<RowsOf<Cost>>(cost_);
    return nullptr;
  }

 private:
  Index prepare() override { return cost_.prepare(starts_[0], first_, count_); }

  void append_tile(Index from, Index to) override {
    const Index first = first_, count = count_;
    const Index n_whole = count == kTile ? std::min(to, n_slots() - kTile) : from;
    for (Index slot = from; slot < n_whole; slot += kWidth)
      cost_.template extend<kTile>(statistics(slot), &starts_[slot], first, writable_costs(slot));

    // The new candidates go point by point: each is emptied again until its start comes.
    for (Index slot = n_whole; slot < to; slot += kWidth) {
      Vec *own = statistics(slot), *past_own = own + n_statistics_;
      const Mask starts = start_vector(slot);
      for (Index j = std::max<Index>(starts_[slot] - first, 0); j < count; ++j) {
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
