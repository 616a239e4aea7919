// Bins of a histogram: minus the log-likelihood, N log(width / N), up to a constant.
// A point is a cell of the line, with its count in channel 0 and its positive width in channel 1.
#pragma once

#include "costs/cost.hpp"
#include "vector_math.hpp"

namespace minpen::dynamic {

class Histogram : public CostDefaults {
 public:
  explicit Histogram(const CostInput& input) : input_(input) {
    require(input.n_channels == 2, "A histogram's cells have a count and a width.");
  }

  Index n_statistics() const { return 2; }

  template <int N>
  void extend(Vec* statistics, const Index*, Index first, Vec* costs) const {
    Vec count = statistics[0], width = statistics[1];
    for (int j = 0; j < N; ++j) {
      count += input_.value(first + j, 0);
      width += input_.value(first + j, 1);
      costs[j] = -count * vlog(count / width);
    }
    statistics[0] = count, statistics[1] = width;
  }

 private:
  CostInput input_;
};

}  // namespace minpen::dynamic
