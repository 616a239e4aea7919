// Changes in mean and variance: twice the negative Gaussian log-likelihood, summed over channels.
// A weight counts as that many copies of its point. Parameters: each channel's least variance.
//
// The likelihood is maximised subject to that floor. Being a true maximum, it cannot fall when a
// segment is split, which pruning needs; clipping the variance inside the logarithm alone would
// break that.
#pragma once

#include "costs/moments.hpp"
#include "vector_math.hpp"

namespace minpen::dynamic {

class MeanVariance : public CostDefaults {
 public:
  explicit MeanVariance(const CostInput& input) : input_(input) {
    require(input.n_parameters == input.n_channels,
            "The mean-variance cost needs one variance floor per channel.");
  }

  Index n_statistics() const { return kMomentsPerChannel * input_.n_channels; }

  template <int N>
  void extend(Vec* statistics, const Index*, Index first, Vec* costs) const {
    constexpr double kLogTwoPi = 1.8378770664093454836;
    clear<N>(costs);
    for (Index channel = 0; channel < input_.n_channels; ++channel) {
      const Vec floor = splat(input_.parameters[channel]);
      const Vec inverse_floor = splat(1 / input_.parameters[channel]);
      Vec weights[N], variances[N];
      extend_moments<N>(input_, channel, statistics, first, [&](int j, Vec weight, Vec inverse, Vec squares) {
        weights[j] = weight;
        variances[j] = squares * inverse;
      });
      for (int j = 0; j < N; ++j) {
        const Vec misfit = vmin(variances[j] * inverse_floor, splat(1));
        costs[j] += weights[j] * (vlog(vmax(variances[j], floor)) + (kLogTwoPi + misfit));
      }
    }
  }

 private:
  CostInput input_;
};

}  // namespace minpen::dynamic
