// Changes in the rate of counts, with the cost of engine/counts.hpp. Parameter: the dispersion.
#pragma once

#include "costs/moments.hpp"
#include "engine/counts.hpp"

namespace minpen::dynamic {

class Counts : public CostDefaults {
 public:
  static constexpr bool kJoins = true;

  explicit Counts(const CostInput& input) : input_(input) {
    require(input.n_channels == 1 && input.n_parameters == 1, "Counts have one channel and one dispersion.");
    loss_.dispersion = input.parameters[0];
  }

  Index n_statistics() const { return 2; }  // The weight, and the weighted sum.

  template <int N>
  void extend(Vec* statistics, const Index*, Index first, Vec* costs) const {
    Vec own[2] = {statistics[0], statistics[1]};
    for (int j = 0; j < N; ++j) {
      own[0] += input_.weight(first + j);
      own[1] += input_.weight(first + j) * input_.value(first + j, 0);
      costs[j] = evaluate(own);
    }
    statistics[0] = own[0], statistics[1] = own[1];
  }

  void add(Vec* own, Spaced points) const {
    const Vec weight = input_.weight(points);
    own[0] += weight, own[1] += weight * input_.value(points, 0);
  }

  void join(Vec* own, const Vec* other) const { own[0] += other[0], own[1] += other[1]; }

  void scale(Vec* own, Vec factor) const { own[0] *= factor, own[1] *= factor; }

  Vec evaluate(const Vec* own) const {
    const Vec cost = loss_.cost(engine::Stretch<Vec>{own[0], own[1] * reciprocal(own[0]), Vec{}});
    return own[0] > 0 ? cost : Vec{};
  }

 private:
  CostInput input_;
  engine::Counts loss_;
};

}  // namespace minpen::dynamic
