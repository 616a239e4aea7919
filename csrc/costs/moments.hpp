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

inline Update add_weight(Vec& total, double weight) {
  const Vec before = total;
  total += weight;
  const Vec inverse = 1 / vmax(total, splat(std::numeric_limits<double>::min()));
  const Vec share = weight * inverse;
  return {inverse, share, before * share};
}

// Returns the residual of `value` from the mean so far, then moves that mean.
inline Vec add_value(Vec anchor, Vec& mean, double value, Vec share) {
  const Vec residual = (value - anchor) - mean;
  mean += share * residual;
  return residual;
}

// Appends N points of one channel, calling visit(j, weight, inverse weight, sum of squares) after each.
constexpr Index kMomentsPerChannel = 4;

template <int N, class Visit>
void extend_moments(const CostInput& input, Index channel, Vec* statistics, Index first, Visit visit) {
  Vec* own = statistics + kMomentsPerChannel * channel;
  Vec weight = own[0], anchor = own[1], mean = own[2], squares = own[3];
  for (int j = 0; j < N; ++j) {
    const double value = input.value(first + j, channel);
    anchor = weight == 0 ? splat(value) : anchor;
    const Update update = add_weight(weight, input.weight(first + j, channel));
    const Vec residual = add_value(anchor, mean, value, update.share);
    squares += update.gain * residual * residual;
    visit(j, weight, update.inverse_weight, squares);
  }
  own[0] = weight, own[1] = anchor, own[2] = mean, own[3] = squares;
}

}  // namespace minpen::dynamic
