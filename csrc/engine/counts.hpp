// Poisson and negative binomial counts, as a loss of the pruned engine. Their variance is
// V(level) = level + dispersion * level². The hull test holds as it stands, as it does in any
// exponential family of one parameter.
#pragma once

#include "../vector_math.hpp"
#include "region.hpp"

namespace minpen::engine {

struct Counts {
  double dispersion;  // 0 for Poisson

  // The deviance, less what each point adds whatever its segment.
  Vec cost(const Stretch<Vec>& stretch) const {
    const Vec mean = vmax(stretch.mean, Vec{});
    Vec half = -mean * vlog(mean);
    if (dispersion) half += (mean + 1 / dispersion) * vlog(1 + dispersion * mean);
    return stretch.weight > 0 ? 2 * stretch.weight * half : splat(std::numeric_limits<double>::quiet_NaN());
  }
  double cost(const Stretch<double>& stretch) const {
    return cost(Stretch<Vec>{splat(stretch.weight), splat(stretch.mean), Vec{}})[0];
  }

  // A level's deviance lies between (level - mean)² / V(level) and (level - mean)² / V(mean).
  Bracket levels_within(double mean, Vec excess) const {
    mean = mean > 0 ? mean : 0;
    const Vec at_mean = excess * (mean + dispersion * mean * mean), radius = vsqrt(at_mean);
    // The two levels at which the first bound equals the excess.
    const Vec far = mean + excess / 2 + vsqrt(at_mean + excess * excess / 4), room = 1 - dispersion * excess;
    const Vec lower = far > 0 ? mean * mean / far : Vec{}, upper = room > 0 ? far / room : splat(kInf);
    return {{lower, mean + radius}, {vmax(mean - radius, Vec{}), upper}};
  }
};

}  // namespace minpen::engine
