// Every segment cost, by the name that Python gives. cost.hpp says how to write one.
#pragma once

#include <memory>
#include <string>

#include "costs/counts.hpp"
#include "costs/gaussian.hpp"
#include "costs/gaussian_kernel.hpp"
#include "costs/histogram.hpp"
#include "costs/linear.hpp"
#include "costs/mean_variance.hpp"
#include "costs/supplied.hpp"
#include "dynamic/sweep.hpp"

namespace minpen::dynamic {

inline std::unique_ptr<Sweep> make_sweep(const std::string& cost, const CostInput& input) {
  if (cost == "counts") return std::make_unique<SweepOf<Counts>>(input);
  if (cost == "gaussian" && input.n_weight_columns > 1) return std::make_unique<SweepOf<GaussianByChannel>>(input);
  if (cost == "gaussian") return std::make_unique<SweepOf<Gaussian>>(input);
  if (cost == "histogram") return std::make_unique<SweepOf<Histogram>>(input);
  if (cost == "kernel") return std::make_unique<SweepOf<GaussianKernel>>(input);
  if (cost == "linear") return std::make_unique<SweepOf<Linear>>(input);
  if (cost == "mean-variance") return std::make_unique<SweepOf<MeanVariance>>(input);
  throw std::invalid_argument("There is no segment cost named '" + cost + "'.");
}

inline std::unique_ptr<Sweep> make_supplied_sweep(Supplied::Fill fill, void* context) {
  return std::make_unique<SweepOf<Supplied>>(fill, context);
}

}  // namespace minpen::dynamic
