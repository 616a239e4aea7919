// Changes in the mean: the weighted residual sum of squares, summed over channels.
//
// Where channels share their weights, each leading run of a tile is summarised once and then merged
// into every segment. Joining two sets adds W1 W2 / (W1 + W2) |mean1 - mean2|^2 to their costs,
// which takes three operations per channel, and one division for all of them.
#pragma once

#include <vector>

#include "costs/moments.hpp"

namespace minpen::dynamic {

// With one weight per point.
class Gaussian : public CostDefaults {
 public:
  static constexpr bool kJoins = true;

  explicit Gaussian(const CostInput& input) : input_(input), run_means_(input.n_channels * kTile) {}

  // The weight, the cost, and each channel's anchor and mean.
  Index n_statistics() const { return 2 + 2 * input_.n_channels; }

  Index prepare(Index, Index first, int count) {
    if (count < kTile) return 0;
    observed_ = first;
    while (observed_ < first + kTile - 1 && input_.weight(observed_) == 0) ++observed_;

    Vec weight{}, cost{}, distances[kTile];
    clear<kTile>(distances);
    Update updates[kTile];
    for (int j = 0; j < kTile; ++j) {
      updates[j] = add_weight(weight, input_.weight(first + j));
      run_weights_[j] = weight[0];
    }
    for (Index channel = 0; channel < input_.n_channels; ++channel) {
      const Vec anchor = splat(input_.value(observed_, channel));
      Vec mean{};
      for (int j = 0; j < kTile; ++j) {
        const Vec residual = add_value(anchor, mean, input_.value(first + j, channel), updates[j].share);
        distances[j] += residual * residual;
        run_means_[channel * kTile + j] = mean[0];
      }
    }
    for (int j = 0; j < kTile; ++j) run_costs_[j] = (cost += updates[j].gain * distances[j])[0];
    return n_statistics() * kTile;
  }

  // A single point is its own summary.
  template <int N>
  void extend(Vec* statistics, const Index*, Index first, Vec* costs) const {
    constexpr bool kSingle = N == 1;
    const Vec weight = statistics[0], cost = statistics[1];
    const Mask empty = weight == 0;
    Update updates[N];
    for (int j = 0; j < N; ++j) {
      statistics[0] = weight;
      updates[j] = add_weight(statistics[0], kSingle ? input_.weight(first) : run_weights_[j]);
    }

    const Index n_channels = input_.n_channels;
    const double* origins = input_.values + (kSingle ? first : observed_) * n_channels;
    const double* run_means = run_means_.data();
    Vec distances[N];
    clear<N>(distances);
    for (Index channel = 0; channel < n_channels; ++channel) {
      Vec* own = statistics + 2 + 2 * channel;
      const Vec anchor = empty ? splat(origins[channel]) : own[0];
      const Vec to_origin = (origins[channel] - anchor) - own[1];
      Vec gap = to_origin;
      for (int j = 0; j < N; ++j) {
        if (!kSingle) gap = to_origin + run_means[channel * kTile + j];
        distances[j] += gap * gap;
      }
      own[0] = anchor;
      own[1] += updates[N - 1].share * gap;
    }
    for (int j = 0; j < N; ++j)
      costs[j] = (kSingle ? cost : cost + run_costs_[j]) + updates[j].gain * distances[j];
    statistics[1] = costs[N - 1];
  }

  void add(Vec* own, Spaced points) const {
    const Mask empty = own[0] == 0;
    const Update update = add_weight(own[0], input_.weight(points));
    Vec distance{};
    for (Index channel = 0; channel < input_.n_channels; ++channel) {
      const Vec value = input_.value(points, channel);
      Vec* mean = own + 2 + 2 * channel;
      mean[0] = empty ? value : mean[0];
      const Vec residual = add_value(mean[0], mean[1], value, update.share);
      distance += residual * residual;
    }
    own[1] += update.gain * distance;
  }

  void join(Vec* own, const Vec* other) const {
    const Mask empty = own[0] == 0;
    const Update update = add_weight(own[0], other[0]);
    Vec distance{};
    for (Index k = 2, end = n_statistics(); k < end; k += 2) {
      const Vec gap = join_means(own + k, other + k, empty, update.share);
      distance += gap * gap;
    }
    own[1] += other[1] + update.gain * distance;
  }

  void scale(Vec* own, Vec factor) const { own[0] *= factor, own[1] *= factor; }

  Vec evaluate(const Vec* own) const { return own[1]; }

 private:
  CostInput input_;
  // Entry j describes the tile's points 0 ... j. Means are measured from its first observed point.
  Index observed_ = 0;
  double run_weights_[kTile] = {}, run_costs_[kTile] = {};
  std::vector<double> run_means_;  // [channel, j]
};

// With a weight per value.
class GaussianByChannel : public ChannelMoments {
 public:
  using ChannelMoments::ChannelMoments;

  template <int N>
  void extend(Vec* statistics, const Index*, Index first, Vec* costs) const {
    clear<N>(costs);
    for (Index channel = 0; channel < input_.n_channels; ++channel)
      extend_channel<N>(channel, statistics, first, [&](int j, Vec, Vec, Vec squares) { costs[j] += squares; });
  }

  Vec evaluate(const Vec* own) const {
    Vec cost{};
    for (Index channel = 0; channel < input_.n_channels; ++channel) cost += own[kPerChannel * channel + kSquares];
    return cost;
  }
};

}  // namespace minpen::dynamic
