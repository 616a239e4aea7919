// Every segment cost, by the name that Python gives. cost.hpp says how to write one.
#pragma once

#include <memory>
#include <string>

#include "costs/gaussian.hpp"
#include "costs/gaussian_kernel.hpp"
#include "costs/histogram.hpp"
#include "costs/mean_variance.hpp"
#include "dynamic/sweep.hpp"

namespace minpen::dynamic {

inline std::unique_ptr<Sweep> make_sweep(const std::string& cost, const CostInput& input) {
  if (cost == "gaussian") return std::make_unique<SweepOf<Gaussian>>(input);
  if (cost == "histogram") return std::make_unique<SweepOf<Histogram>>(input);
  if (cost == "kernel") return std::make_unique<SweepOf<GaussianKernel>>(input);
  if (cost == "mean-variance") return std::make_unique<SweepOf<MeanVariance>>(input);
  throw std::invalid_argument("There is no segment cost named '" + cost + "'.");
}

}  // namespace minpen::dynamic
