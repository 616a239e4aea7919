// Any change in distribution: the weighted scatter about the segment's mean in the feature space of
// k(x, y) = exp(-|x - y|^2 / 2h^2). Parameters: the bandwidth h and, optionally, a count m. The
// kernel is then the mean of those with bandwidths h, h / 2, ..., h / 2^(m - 1).
//
// That scatter is 2 / W times the sum over pairs i < j of w_i w_j (1 - k(x_i, x_j)). No term is
// negative, so nothing cancels, even where the bandwidth dwarfs the noise.
#pragma once

#include <algorithm>
#include <vector>

#include "costs/moments.hpp"
#include "shuffle.hpp"
#include "vector_math.hpp"

namespace minpen::dynamic {

class GaussianKernel : public CostDefaults {
 public:
  explicit GaussianKernel(const CostInput& input) : input_(input), tile_(input.n_channels * kTile) {
    require(input.n_parameters == 1 || input.n_parameters == 2,
            "The kernel cost needs one bandwidth, and at most a count besides.");
    require(input.n_weight_columns <= 1, "The kernel cost takes one weight per point, not per value.");
    rate_ = -0.5 / (input.parameters[0] * input.parameters[0]);
    if (input.n_parameters == 2) {
      require(input.parameters[1] >= 1 && input.parameters[1] <= 16, "The kernel cost mixes 1 to 16 bandwidths.");
      n_bandwidths_ = int(input.parameters[1]);
    }
    share_ = 1.0 / n_bandwidths_;
  }

  Index n_statistics() const { return 2; }  // The weight, and the sum over pairs.

  // Here the elements of a Vec are points of the tile, so that each sum has one fixed order.
  Index prepare(Index oldest, Index first, int count) {
    oldest_ = oldest, first_ = first;
    const Index n_earlier = first + count - oldest;
    sums_.resize((first + kTile - oldest) * kTile);
    std::fill(sums_.begin() + n_earlier * kTile, sums_.end(), 0);
    for (Index channel = 0; channel < input_.n_channels; ++channel)
      for (int j = 0; j < count; ++j) tile_[channel * kTile + j] = input_.value(first + j, channel);

    for (int j = 0; j < kTile; j += kWidth) {
      // Separate passes keep the chains of dependent operations short.
      for (Index i = 0; i < n_earlier; ++i)
        store(&sums_[i * kTile + j], rate_ * squared_distance(oldest + i, j));
      Vec sum{}, point{};
      for (int k = 0; k < kWidth; ++k) point[k] = j + k;
      for (Index i = n_earlier - 1; i >= 0; --i) {
        sum += input_.weight(oldest + i) * dissimilarity(load(&sums_[i * kTile + j]));
        if (oldest + i >= first) sum = point > double(oldest + i - first) ? sum : Vec{};
        store(&sums_[i * kTile + j], sum);
      }
    }
    return n_earlier * (input_.n_channels + 8);
  }

  template <int N>
  void extend(Vec* statistics, const Index* starts, Index first, Vec* costs) const {
    Vec added[N];
    clear<N>(added);
    if constexpr (N == kTile) {
      for (int j = 0; j < N; j += kWidth) {
        for (int k = 0; k < kWidth; ++k) added[j + k] = load(sums(starts[k]) + j);
        transpose(added + j);
      }
    } else {
      for (int j = 0; j < N; ++j)
        for (int k = 0; k < kWidth; ++k) added[j][k] = sums(starts[k])[first + j - first_];
    }
    Vec weight = statistics[0], pairs = statistics[1];
    for (int j = 0; j < N; ++j) {
      pairs += 2 * input_.weight(first + j) * added[j];
      costs[j] = pairs * add_weight(weight, input_.weight(first + j)).inverse_weight;
    }
    statistics[0] = weight, statistics[1] = pairs;
  }

 private:
  // 1 - k. Halving a bandwidth squares its kernel twice, and 1 - k^2 is (1 - k) (2 - (1 - k)).
  Vec dissimilarity(Vec exponent) const {
    Vec own = -vexpm1(exponent), total = own;
    for (int k = 1; k < n_bandwidths_; ++k) {
      own *= 2 - own;
      own *= 2 - own;
      total += own;
    }
    return share_ * total;
  }

  // From one point to the tile's points j ... j + kWidth - 1.
  Vec squared_distance(Index point, int j) const {
    Vec total{};
    for (Index channel = 0; channel < input_.n_channels; ++channel) {
      const Vec difference = load(&tile_[channel * kTile + j]) - input_.value(point, channel);
      total += difference * difference;
    }
    return total;
  }

  // For each point p of the tile, the sum over start <= i < p of w_i (1 - k(x_i, x_p)).
  const double* sums(Index start) const { return &sums_[(start - oldest_) * kTile]; }

  CostInput input_;
  double rate_, share_;
  int n_bandwidths_ = 1;
  Index oldest_ = 0, first_ = 0;
  std::vector<double> tile_;  // [channel, point]
  std::vector<double> sums_;
};

}  // namespace minpen::dynamic
