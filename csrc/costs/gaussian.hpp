// Changes in the mean: the weighted residual sum of squares, summed over channels.
#pragma once

#include "costs/moments.hpp"

namespace minpen::dynamic {

class Gaussian : public CostDefaults {
 public:
  explicit Gaussian(const CostInput& input) : input_(input) {}

  Index n_statistics() const {
    return shares_weights() ? 2 + 2 * input_.n_channels : kMomentsPerChannel * input_.n_channels;
  }

  template <int N>
  void extend(Vec* statistics, const Index*, Index first, Vec* costs) const {
    if (shares_weights()) return extend_together<N>(statistics, first, costs);
    for (int j = 0; j < N; ++j) costs[j] = Vec{};
    for (Index channel = 0; channel < input_.n_channels; ++channel)
      extend_moments<N>(input_, channel, statistics, first,
                        [&](int j, Vec, Vec, Vec squares) { costs[j] += squares; });
  }

 private:
  bool shares_weights() const { return input_.n_weight_columns <= 1; }

  // One division serves all channels. The statistics are the weight, the cost, and each
  // channel's anchor and mean.
  template <int N>
  void extend_together(Vec* statistics, Index first, Vec* costs) const {
    Vec weight = statistics[0], cost = statistics[1];
    const Mask empty = weight == 0;
    Index observed = first;
    while (observed < first + N - 1 && input_.weight(observed) == 0) ++observed;

    Update updates[N];
    for (int j = 0; j < N; ++j) updates[j] = add_weight(weight, input_.weight(first + j));
    Vec distances[N] = {};
    for (Index channel = 0; channel < input_.n_channels; ++channel) {
      Vec* own = statistics + 2 + 2 * channel;
      const Vec anchor = empty ? splat(input_.value(observed, channel)) : own[0];
      Vec mean = own[1];
      for (int j = 0; j < N; ++j) {
        const Vec residual = add_value(anchor, mean, input_.value(first + j, channel), updates[j].share);
        distances[j] += residual * residual;
      }
      own[0] = anchor, own[1] = mean;
    }
    for (int j = 0; j < N; ++j) costs[j] = cost += updates[j].gain * distances[j];
    statistics[0] = weight, statistics[1] = cost;
  }

  CostInput input_;
};

}  // namespace minpen::dynamic
