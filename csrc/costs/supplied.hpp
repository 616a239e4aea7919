// Costs that the caller works out, a tile at a time. Nothing is known of them, so nothing is pruned.
#pragma once

#include <vector>

#include "costs/cost.hpp"

namespace minpen::dynamic {

class Supplied : public CostDefaults {
 public:
  static constexpr bool kPrunes = false;

  // Fills costs[start - oldest][j], for the segments from each start up to and including first + j,
  // where j < count and oldest <= start < first + count. A result other than 0 abandons the work.
  using Fill = int (*)(void* context, Index oldest, Index first, int count, double* costs);

  Supplied(Fill fill, void* context) : fill_(fill), context_(context) {}

  Index n_statistics() const { return 1; }  // Unused, but the sweep needs one.

  Index prepare(Index oldest, Index first, int count) {
    oldest_ = oldest, first_ = first, count_ = count;
    costs_.resize((first + kTile - oldest) * kTile);
    if (fill_(context_, oldest, first, count, costs_.data())) throw std::runtime_error("The cost failed.");
    return 8 * Index(costs_.size());
  }

  template <int N>
  void extend(Vec*, const Index* starts, Index first, Vec* costs) const {
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < kWidth; ++k) costs[j][k] = costs_[(starts[k] - oldest_) * count_ + first + j - first_];
  }

 private:
  Fill fill_;
  void* context_;
  Index oldest_ = 0, first_ = 0, count_ = 0;
  std::vector<double> costs_;
};

}  // namespace minpen::dynamic
