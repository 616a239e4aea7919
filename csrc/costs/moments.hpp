// Running weighted means and sums of squares, by Welford's update. Values are measured from the
// segment's first observed one, so neither an offset nor a huge step elsewhere costs precision.
#pragma once

#include <limits>

#include "costs/cost.hpp"

namespace minpen::dynamic {

// How one more point changes segments. Channels with the same weights share it.
struct Update {
  Vec inverse_weight;  // Of the longer segment; finite even if that has no weight.
  Vec share;           // The mean moves by share * residual.
  Vec gain;            // The sum of squares grows by gain * residual^2.
};

// Finite even at zero.
inline Vec reciprocal(Vec x) { return 1 / vmax(x, splat(std::numeric_limits<double>::min())); }

template <class Weight>
Update add_weight(Vec& total, Weight weight) {
  const Vec before = total;
  total += weight;
  const Vec inverse = reciprocal(total);
  const Vec share = weight * inverse;
  return {inverse, share, before * share};
}

// Returns the residual of `value` from the mean so far, then moves that mean.
template <class Value>
Vec add_value(Vec anchor, Vec& mean, Value value, Vec share) {
  const Vec residual = (value - anchor) - mean;
  mean += share * residual;
  return residual;
}

// The same for another set of points. Each side is an anchor followed by a mean.
inline Vec join_means(Vec* own, const Vec* other, Mask empty, Vec share) {
  own[0] = empty ? other[0] : own[0];
  const Vec gap = ((other[0] - own[0]) - own[1]) + other[1];
  own[1] += share * gap;
  return gap;
}

// For costs in which each channel has its own weight, anchor, mean and sum of squares.
class ChannelMoments : public CostDefaults {
 public:
  static constexpr bool kJoins = true;

  explicit ChannelMoments(const CostInput& input) : input_(input) {}

  Index n_statistics() const { return kPerChannel * input_.n_channels; }

  void add(Vec* own, Spaced points) const {
    for (Index channel = 0; channel < input_.n_channels; ++channel, own += kPerChannel)
      add_point(own, input_.value(points, channel), input_.weight(points, channel));
  }

  void join(Vec* own, const Vec* other) const {
    for (Index channel = 0; channel < input_.n_channels; ++channel, own += kPerChannel, other += kPerChannel) {
      const Mask empty = own[kWeight] == 0;
      const Update update = add_weight(own[kWeight], other[kWeight]);
      const Vec gap = join_means(own + kAnchor, other + kAnchor, empty, update.share);
      own[kSquares] += other[kSquares] + update.gain * gap * gap;
    }
  }

  void scale(Vec* own, Vec factor) const {
    for (Index channel = 0; channel < input_.n_channels; ++channel, own += kPerChannel)
      own[kWeight] *= factor, own[kSquares] *= factor;
  }

 protected:
  enum { kWeight, kAnchor, kMean, kSquares, kPerChannel };

  // Appends N points of one channel, calling visit(j, weight, inverse weight, sum of squares) after each.
  template <int N, class Visit>
  void extend_channel(Index channel, Vec* statistics, Index first, Visit visit) const {
    Vec* stored = statistics + kPerChannel * channel;
    Vec own[kPerChannel] = {stored[0], stored[1], stored[2], stored[3]};
    for (int j = 0; j < N; ++j) {
      const double value = input_.value(first + j, channel), weight = input_.weight(first + j, channel);
      const Vec inverse = add_point(own, splat(value), splat(weight));
      visit(j, own[kWeight], inverse, own[kSquares]);
    }
    for (int k = 0; k < kPerChannel; ++k) stored[k] = own[k];
  }

  // Returns the inverse weight.
  static Vec add_point(Vec* own, Vec value, Vec weight) {
    own[kAnchor] = own[kWeight] == 0 ? value : own[kAnchor];
    const Update update = add_weight(own[kWeight], weight);
    const Vec residual = add_value(own[kAnchor], own[kMean], value, update.share);
    own[kSquares] += update.gain * residual * residual;
    return update.inverse_weight;
  }

  CostInput input_;
};

}  // namespace minpen::dynamic
