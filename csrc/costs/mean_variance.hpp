// Changes in mean and variance: twice the negative Gaussian log-likelihood, summed over channels.
// A weight counts as that many copies of its point. Parameters: each channel's least variance.
//
// The likelihood is maximised subject to that floor. Being a true maximum, it cannot fall when a
// segment is split, which pruning needs; clipping the variance inside the logarithm alone would
// break that.
#pragma once

#include <vector>

#include "costs/moments.hpp"
#include "vector_math.hpp"

namespace minpen::dynamic {

class MeanVariance : public ChannelMoments {
 public:
  explicit MeanVariance(const CostInput& input) : ChannelMoments(input) {
    require(input.n_parameters == input.n_channels,
            "The mean-variance cost needs one variance floor per channel.");
    for (Index channel = 0; channel < input.n_channels; ++channel)
      inverse_floors_.push_back(1 / input.parameters[channel]);
  }

  template <int N>
  void extend(Vec* statistics, const Index*, Index first, Vec* costs) const {
    clear<N>(costs);
    for (Index channel = 0; channel < input_.n_channels; ++channel) {
      Vec weights[N], variances[N];
      extend_channel<N>(channel, statistics, first, [&](int j, Vec weight, Vec inverse, Vec squares) {
        weights[j] = weight;
        variances[j] = squares * inverse;
      });
      for (int j = 0; j < N; ++j) costs[j] += weights[j] * cost_per_point(channel, variances[j]);
    }
  }

  Vec evaluate(const Vec* own) const {
    Vec cost{};
    for (Index channel = 0; channel < input_.n_channels; ++channel, own += kPerChannel)
      cost += own[kWeight] * cost_per_point(channel, own[kSquares] * reciprocal(own[kWeight]));
    return cost;
  }

 private:
  Vec cost_per_point(Index channel, Vec variance) const {
    constexpr double kLogTwoPi = 1.8378770664093454836;
    const Vec misfit = vmin(variance * inverse_floors_[channel], splat(1));
    return vlog(vmax(variance, splat(input_.parameters[channel]))) + (kLogTwoPi + misfit);
  }

  std::vector<double> inverse_floors_;
};

}  // namespace minpen::dynamic
