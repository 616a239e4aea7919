// Least squares, as a loss of the pruned engine.
#pragma once

#include "region.hpp"

namespace minpen::engine {

struct Gaussian {
  // The cost of a segment at its best level.
  template <class T>
  T cost(const Stretch<T>& stretch) const {
    return stretch.rss;
  }

  // The levels that cost at most `excess` (not negative) per unit of weight more than `mean` does.
  Bracket levels_within(double mean, Vec excess) const {
    const Vec radius = vsqrt(excess);
    const Interval levels{mean - radius, mean + radius};
    return {levels, levels};
  }
};

}  // namespace minpen::engine
