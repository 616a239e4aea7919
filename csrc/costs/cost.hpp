// What the general dynamic programs need from a segment cost.
//
// Each candidate start of a segment keeps running statistics, which are zero while the segment is
// empty. One Vec holds one statistic of kWidth starts. A cost is a class like this, plus a line
// in table.hpp:
//
//   struct Example : CostDefaults {
//     explicit Example(const CostInput&);  // May throw std::invalid_argument.
//     Index n_statistics() const;
//     // Appends the points first ... first + N - 1 to the segments that begin at
//     // starts[0 ... kWidth - 1]. costs[j] receives their costs up to and including first + j.
//     template <int N>
//     void extend(Vec* statistics, const Index* starts, Index first, Vec* costs) const;
//   };
//
// - N is 1, or kTile for the whole tile that `prepare` was last given.
// - Elements of a Vec must not affect each other, or instruction sets would disagree.
// - Some starts may lie beyond `first`, by less than kTile, and so beyond the data. Their results
//   are discarded.
// - A cost of +infinity forbids a segment.
// - The penalised program needs that splitting a segment never raises the cost, unless kPrunes is false.
//
// It runs in about linear time if the cost is the least, over some parameter, of a weighted sum over
// the points, and the statistics of any two sets of points can be joined. Such a cost adds:
//
//     static constexpr bool kJoins = true;
//     void add(Vec* statistics, Spaced points) const;       // Element k gains point k.
//     void join(Vec* statistics, const Vec* other) const;  // In any order; they may overlap.
//     void scale(Vec* statistics, Vec factor) const;       // Multiplies the weights.
//     Vec evaluate(const Vec* statistics) const;           // The cost.
#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>

#include "simd.hpp"

namespace minpen::dynamic {

using Index = std::ptrdiff_t;

// Points are appended this many at a time, whatever the instruction set.
constexpr int kTile = 8;

inline Vec element_numbers() {
  Vec x;
  for (int k = 0; k < kWidth; ++k) x[k] = k;
  return x;
}

// kWidth evenly spaced points. Those before point 0 stand for it.
struct Spaced {
  Index first, step;

  // Their entries in a column.
  Vec gather(const double* column, Index stride) const {
    Vec x;
    if (__builtin_expect(first < 0, false)) {
      for (int k = 0; k < kWidth; ++k) x[k] = column[stride * std::max<Index>(first + k * step, 0)];
      return x;
    }
    for (int k = 0; k < kWidth; ++k) x[k] = (column + stride * first)[k * (stride * step)];
    return x;
  }
};

// Row-major arrays, which outlive the cost.
struct CostInput {
  Index n_points, n_channels;
  const double* values;
  Index n_weight_columns;  // 0 for unit weights, 1 for a weight per point, or n_channels.
  const double* weights;
  Index n_parameters;
  const double* parameters;

  double value(Index point, Index channel) const { return values[point * n_channels + channel]; }

  double weight(Index point, Index channel = 0) const {
    if (n_weight_columns == 0) return 1;
    return weights[point * n_weight_columns + (n_weight_columns > 1 ? channel : 0)];
  }

  // The same for kWidth points.
  Vec value(Spaced points, Index channel) const { return points.gather(values + channel, n_channels); }

  Vec weight(Spaced points, Index channel = 0) const {
    if (n_weight_columns == 0) return splat(1);
    return points.gather(weights + (n_weight_columns > 1 ? channel : 0), n_weight_columns);
  }
};

struct CostDefaults {
  static constexpr bool kPrunes = true, kJoins = false;

  // Runs before the points first ... first + count - 1 are appended to segments that begin at
  // `oldest` or later. Returns roughly how many vector operations it took.
  Index prepare(Index /*oldest*/, Index /*first*/, int /*count*/) { return 0; }
};

// GCC would zero a plain array with a slow string instruction, and then keep it out of registers.
template <int N>
void clear(Vec* vectors) {
  vectors[0] = Vec{};
  if constexpr (N > 1) clear<N - 1>(vectors + 1);
}

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace minpen::dynamic
