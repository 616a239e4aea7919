// Where a change lies, given the levels on its two sides.
#pragma once

#include "strength.hpp"

namespace minpen::evidence {

// The log-likelihood of each position near a change.
class Likelihood {
 public:
  // `favours_left(i)` is the log-likelihood ratio of point i between the left level and the right.
  template <class Ratio>
  void trace(Index first, Index at, Index last, Ratio favours_left) {
    constexpr double kHopeless = 20;
    values_.clear();
    double sum = 0, best = 0;
    for (first_ = at; first_ > first && sum > best - kHopeless; best = std::max(best, sum))
      values_.push_back(sum -= favours_left(--first_));
    std::reverse(values_.begin(), values_.end());
    values_.push_back(sum = 0);
    for (Index i = at; i < last && sum > best - kHopeless; best = std::max(best, sum))
      values_.push_back(sum += favours_left(i++));
    mode_ = best > 0 ? first_ + (std::max_element(values_.begin(), values_.end()) - values_.begin()) : at;
    best_ = best;
  }

  Index mode() const { return mode_; }

  // The positions between which lies all but `tail` of the probability on each side, under a flat prior.
  void bounds(double tail, Index& low, Index& high) {
    double total = 0;
    for (double& value : values_) value = total += std::exp(value - best_);
    low = first_ + (std::upper_bound(values_.begin(), values_.end(), tail * total) - values_.begin());
    high = first_ + (std::lower_bound(values_.begin(), values_.end(), (1 - tail) * total) - values_.begin());
  }

 private:
  std::vector<double> values_;
  Index first_ = 0, mode_ = 0;
  double best_ = 0;
};

// Traces the likelihood of a change's position, keeping `min_size` points on each side.
// If `robust`, each side has Student's noise with its own spread; otherwise both share a Gaussian one.
inline void trace_position(const Profile& profile, const Noise& noise, const Site& site, const Strength& found,
                           Index min_size, bool robust, Likelihood& likelihood) {
  const Index start = std::max(site.left, site.at - found.reach), end = std::min(site.right, site.at + found.reach);
  const Index first = std::max(start + 1, site.left + min_size), last = std::min(end - 1, site.right - min_size);
  const Window left = profile.window(start, site.at), right = profile.window(site.at, end);

  // Correlated points count for less: take the variance at the scale over which the position is in doubt.
  const double gap = left.mean - right.mean, typical = (left.weight + right.weight) / (end - start);
  // A window strays from its segment's level by the noise of every scale from its own up.
  int j = 0;
  while ((4 << j) <= end - start) ++j;
  double variance = noise.variances[j];
  while (j && (1 << (j - 1)) * typical * gap * gap >= 5 * (noise.variances[j - 1] + variance))
    variance = (noise.variances[--j] + variance) / 2;
  // A change that barely stands out looks sharper than it is, since it was picked for its looks.
  const double trust = found.square / (found.square + 8);

  if (!robust) {
    const double midway = (left.mean + right.mean) / 2;
    return likelihood.trace(first, site.at, last, [&](Index i) {
      return trust * profile.weight(i) * gap * (profile.point(i) - midway) / variance;
    });
  }
  constexpr Index kSample = 200, kPrior = 10;
  constexpr double kFreedom = 5;
  const auto square = [&](Index i, double mean) {
    const double residual = profile.point(i) - mean;
    return profile.weight(i) * residual * residual;
  };
  const auto squares = [&](Index from, Index to, double mean) {
    double sum = 0;
    for (Index i = from; i < to; ++i) sum += square(i, mean);
    return sum;
  };
  const Index n_left = std::min(kSample, left.length), n_right = std::min(kSample, right.length);
  const double on_left = squares(site.at - n_left, site.at, left.mean);
  const double on_right = squares(site.at, site.at + n_right, right.mean);
  const double pooled = (on_left + on_right + 1e-9 * typical * gap * gap) / (n_left + n_right) + 1e-300;
  const double left_spread = (on_left + kPrior * pooled) / (n_left + kPrior) * (kFreedom - 1);
  const double right_spread = (on_right + kPrior * pooled) / (n_right + kPrior) * (kFreedom - 1);
  const double narrower = std::log(right_spread / left_spread) / 2;
  const double worth = trust * (noise.correlated ? std::min(1.0, pooled / variance) : 1);
  likelihood.trace(first, site.at, last, [&](Index i) {
    const double a = square(i, left.mean), b = square(i, right.mean);
    return worth * (narrower + (kFreedom + 1) / 2 * std::log((1 + b / right_spread) / (1 + a / left_spread)));
  });
}

}  // namespace minpen::evidence
