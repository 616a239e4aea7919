// The candidates for the last change, and all about them that is the same in every lane: the cost
// of the segment that each one starts, and the hull test.
//
// Hull test. In an optimal segmentation, moving a change while the two levels stay fixed gains
// nothing. So at a step up, every stretch that ends at the change (inside its left segment) has a
// lower mean than every stretch that starts at it, and the reverse at a step down. Ties go to the
// earlier change, which makes the inequality strict.
#pragma once

#include <algorithm>
#include <vector>

#include "../shuffle.hpp"
#include "stretch.hpp"

namespace minpen::engine {

// The points that one block consumes. Past the end of a group they weigh nothing.
struct Block {
  Index start;
  double values[kBlock + 1], weights[kBlock];
  Stretch<double> ahead[kBlock];  // with min_size > 1, the points that a segment must also take
};

// Columns [0, kBlock) hold the young, one born after each step of the block. The old follow, in
// order of position. What a young column has not yet seen is NaN, which every test ignores.
class Candidates {
 public:
  static constexpr Index kFirstOld = kBlock;

  Candidates() {
    constexpr Index kUsualColumns = 256;
    packs_.reserve(kUsualColumns / kWidth), steps_.reserve(kUsualColumns / kWidth);
    clear();
    for (int v = 0; v < kBlock / kWidth; ++v)
      for (int t = 0; t < kBlock; ++t) steps_[v].cost[t] = steps_[v].mean[t] = splat(std::numeric_limits<double>::quiet_NaN());
  }

  void clear() {
    end_ = kFirstOld;
    reserve(end_ + kBlock);
  }

  Index end() const { return end_; }
  Index position(Index c) const { return field(c, &Pack::position); }
  Stretch<double> stretch(Index c) const {
    return {field(c, &Pack::weight), field(c, &Pack::mean), field(c, &Pack::rss)};
  }

  // The cost of the segment from column c to step t is costs(c)[t * kWidth].
  const double* costs(Index c) const { return doubles(steps_[c / kWidth].cost) + c % kWidth; }

  // Bounds over the block on a column's cost, less that of the reference column.
  double lowest(Index c) const { return field(c, &Pack::lowest); }
  double highest(Index c) const { return field(c, &Pack::highest); }

  // The start of a group, which the hull test never removes.
  void add_start(Index position, double first_value) {
    packs_[end_ / kWidth] = newborn(splat(position), splat(first_value));
    ++end_;
  }

  template <bool kLooksAhead, bool kLopsided, class Loss>
  void advance(const Block& block, const Loss& loss, Index reference) {
    Vec offset;
    for (int i = 0; i < kWidth; ++i) offset[i] = i;
    for (int v = 0; v < kBlock / kWidth; ++v) {
      packs_[v] = newborn(offset + double(block.start + 1 + v * kWidth), load(block.values + 1 + v * kWidth));
      consume<kLooksAhead, kLopsided>(v, block, loss, v * kWidth + 1, [&](int t) {
        return offset < double(t - v * kWidth) ? splat(block.weights[t]) : Vec{};
      });
    }
    const Index n_packs = (end_ + kWidth - 1) / kWidth;
    for (Index v = kFirstOld / kWidth; v < n_packs; ++v)
      consume<kLooksAhead, kLopsided>(v, block, loss, 0, [&](int t) { return splat(block.weights[t]); });
    bound(n_packs, costs(reference));
  }

  // Gives each young column the extreme means of the stretches that end at it and start at or after
  // its `earliest`. Bit i of the result says whether column i passes the hull test.
  unsigned look_left(const double* earliest) {
    // Far columns would add little to the test.
    constexpr Index kReach = 12;
    const Index first = std::max(kFirstOld, end_ - kReach);
    const Vec farthest = splat(position(first));
    unsigned passed = 0;
    for (int young = 0; young < kBlock / kWidth; ++young) {
      Vec highest[kWidth], lowest[kWidth];
      for (int i = 0; i < kWidth; ++i) highest[i] = splat(-kInf), lowest[i] = splat(kInf);
      const auto include = [&](Index v) {
        const Vec position = packs_[v].position >= farthest ? packs_[v].position : splat(-1);
        for (int i = 0, t = young * kWidth; i < kWidth; ++i, ++t) {
          const Mask inside = position >= earliest[t];
          highest[i] = inside ? vmax(steps_[v].mean[t], highest[i]) : highest[i];
          lowest[i] = inside ? vmin(steps_[v].mean[t], lowest[i]) : lowest[i];
        }
      };
      for (Index v = 0; v <= young; ++v) include(v);
      for (Index v = first / kWidth; v * kWidth < end_; ++v) include(v);
      Pack& pack = packs_[young];
      pack.left_max = reduce_rows<vmax>(highest);
      pack.left_min = reduce_rows<vmin>(lowest);
      passed |= (less(pack.left_max, pack.right_min) | less(pack.right_max, pack.left_min)) << young * kWidth;
    }
    return passed;
  }

  // The least that a young column's segment can cost, measured from the reference's cost at its birth.
  double young_floor(Index reference) const {
    const double* at_birth = costs(reference);
    double floor = kInf;
    for (Index c = 0; c < kBlock - 1; ++c) floor = std::min(floor, at_birth[c * kWidth] + lowest(c));
    return floor;
  }

  bool on_hull(Index c) const {
    return (field(c, &Pack::left_max) < field(c, &Pack::right_min)) |
           (field(c, &Pack::right_max) < field(c, &Pack::left_min));
  }

  void move(Index from, Index to) {
    for (const auto member : {&Pack::position, &Pack::anchor, &Pack::weight, &Pack::sum, &Pack::square, &Pack::mean,
                              &Pack::rss, &Pack::left_max, &Pack::left_min, &Pack::right_min, &Pack::right_max})
      field(to, member) = field(from, member);
  }

  // Keeps the columns before `end`, and makes room for the next block's survivors.
  void truncate(Index end) {
    end_ = end;
    reserve(end_ + kBlock);
  }

 private:
  // kWidth columns.
  struct Pack {
    Vec position, anchor;     // where the segment starts, and its first value
    Vec weight, sum, square;  // running sums about the anchor
    Vec mean, rss;
    Vec left_max, left_min, right_min, right_max;
    Vec lowest, highest;
  };
  struct Steps {
    Vec cost[kBlock], mean[kBlock];
    Steps() {}  // Spares `resize` from clearing what `consume` overwrites.
  };

  static const double* doubles(const Vec* x) { return reinterpret_cast<const double*>(x); }
  double field(Index c, Vec Pack::*member) const { return doubles(&(packs_[size_t(c) / kWidth].*member))[size_t(c) % kWidth]; }
  double& field(Index c, Vec Pack::*member) {
    return reinterpret_cast<double*>(&(packs_[size_t(c) / kWidth].*member))[size_t(c) % kWidth];
  }

  static Pack newborn(Vec position, Vec anchor) {
    const Vec zero{}, top = splat(kInf), bottom = splat(-kInf);
    return {position, anchor, zero, zero, zero, anchor, zero, bottom, top, top, bottom, top, bottom};
  }

  void reserve(Index columns) {
    const size_t n_packs = columns / kWidth + 1;
    if (packs_.size() < n_packs) packs_.resize(n_packs), steps_.resize(n_packs);
    // Unused columns of the last pack must not count as lying to the left of anything.
    for (Index c = end_; c % kWidth; ++c) field(c, &Pack::position) = -1;
  }

  template <bool kLooksAhead, bool kLopsided, class Loss, class WeightAt>
  void consume(Index v, const Block& block, const Loss& loss, int first_step, WeightAt weight_at) {
    Pack& pack = packs_[v];
    Steps& steps = steps_[v];
    const Vec anchor = pack.anchor;
    Vec sum = pack.sum, square = pack.square, right_min = pack.right_min, right_max = pack.right_max;
    Stretch<Vec> stretch{pack.weight, pack.mean, pack.rss};
    for (int t = first_step; t < kBlock; ++t) {
      const Vec weight = weight_at(t), gap = block.values[t] - anchor, weighted = weight * gap;
      if constexpr (kLopsided) {
        const Stretch<Vec> longer = join(stretch, Stretch<double>{block.weights[t], block.values[t], 0});
        const Mask first = stretch.weight == 0;
        const Vec nothing = 0 / weight;  // NaN until the column is born
        stretch = {stretch.weight + weight, first ? anchor + nothing : longer.mean, first ? nothing : longer.rss};
      } else {
        stretch.weight += weight;
        sum += weighted;
        square += weighted * gap;
        const Vec shift = sum / stretch.weight;
        stretch.mean = anchor + shift;
        stretch.rss = square - sum * shift;
      }
      right_min = vmin(stretch.mean, right_min);
      right_max = vmax(stretch.mean, right_max);
      steps.mean[t] = stretch.mean;
      steps.cost[t] = loss.cost(kLooksAhead ? join(stretch, block.ahead[t]) : stretch);
    }
    pack.weight = stretch.weight, pack.mean = stretch.mean, pack.rss = stretch.rss;
    pack.sum = sum, pack.square = square, pack.right_min = right_min, pack.right_max = right_max;
  }

  void bound(Index n_packs, const double* reference) {
    for (Index v = 0; v < n_packs; ++v) {
      Vec lowest = splat(kInf), highest = splat(-kInf);
      for (int t = 0; t < kBlock; ++t) {
        const Vec excess = steps_[v].cost[t] - reference[t * kWidth];
        lowest = vmin(excess, lowest);
        highest = vmax(excess, highest);
      }
      packs_[v].lowest = lowest, packs_[v].highest = highest;
    }
  }

  std::vector<Pack> packs_;
  std::vector<Steps> steps_;
  Index end_ = kFirstOld;
};

}  // namespace minpen::engine
