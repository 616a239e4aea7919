// Whether a staircase is a straight line in disguise. A short one has too few points for its lean to show.
#pragma once

#include <algorithm>
#include <vector>

#include "model.hpp"

namespace minpen::wander {

// Weighted moments of position and value, about their means.
struct Cloud {
  double weight, position, value, position_squares, products;

  static Cloud of(const Signal& signal, Index start, Index end, const Average& average) {
    double sum = 0, squares = 0, products = 0;
    for (Index i = start; i < end; ++i) {
      const double weighted = signal.weight(i) * (i - start);
      sum += weighted, squares += weighted * (i - start), products += weighted * (signal.values[i] - average.mean);
    }
    return {average.weight, start + sum / average.weight, average.mean, squares - sum * sum / average.weight, products};
  }

  double shared_weight(const Cloud& other) const { return weight * other.weight / (weight + other.weight); }

  // Returns what the union adds to the sum of the values' squares.
  double absorb(const Cloud& other) {
    const double shared = shared_weight(other), run = other.position - position, rise = other.value - value;
    position_squares += other.position_squares + shared * run * run, products += other.products + shared * run * rise;
    weight += other.weight, position += run * other.weight / weight, value += rise * other.weight / weight;
    return shared * rise * rise;
  }
};

// Puts one slope in place of the steps that climb at about the median rate. A step that was cut from a line
// gains about 1 over it, and a real one at least 6. The result is a z-score against the halfway case.
inline double line_score(const std::vector<Cloud>& segments, double variance) {
  constexpr double kHalfway = 4, kClearJump = 25;
  std::vector<double> slopes;
  for (size_t k = 1; k < segments.size(); ++k)
    slopes.push_back((segments[k].value - segments[k - 1].value) / (segments[k].position - segments[k - 1].position));
  std::sort(slopes.begin(), slopes.end());
  const double slope = (slopes[slopes.size() / 2] + slopes[(slopes.size() - 1) / 2]) / 2;

  double count = 0, lost = 0, position_squares = 0, products = 0;
  Cloud piece = segments[0];
  for (size_t k = 1; k < segments.size(); ++k) {
    const Cloud &before = segments[k - 1], &next = segments[k];
    const double jump = next.value - before.value - slope * (next.position - before.position);
    if (jump * jump * before.shared_weight(next) < kClearJump * variance) {
      lost += piece.absorb(next), ++count;
    } else {
      position_squares += piece.position_squares, products += piece.products, piece = next;
    }
  }
  if (count < 2) return 0;
  position_squares += piece.position_squares, products += piece.products;
  return (kHalfway * count - (lost - products * products / position_squares) / variance) / std::sqrt(kHalfway * count);
}

}  // namespace minpen::wander
