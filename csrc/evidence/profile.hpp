// A signal's running sums, and the noise measured from them around a given segmentation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace minpen::evidence {

using Index = std::ptrdiff_t;
using Edges = std::vector<Index>;  // the segments' starts, then the signal's length

constexpr int kScales = 32;  // the lengths 1, 2, 4, ...

struct Window {
  double weight, mean;
  Index length;
};

// If `compensated`, it also keeps what rounding lost (Knuth's two-sum), so that light points survive.
class RunningSum {
 public:
  void reset(Index n, bool compensated) { sums_.assign(n + 1, 0), lost_.assign(compensated ? n + 1 : 0, 0); }
  Index size() const { return sums_.size() - 1; }

  void add(Index i, double term) {
    const double before = sums_[i], sum = sums_[i + 1] = before + term, taken = sum - before;
    if (!lost_.empty()) lost_[i + 1] = lost_[i] + ((before - (sum - taken)) + (term - taken));
  }

  double between(Index start, Index end) const {
    const double sum = sums_[end] - sums_[start];
    return lost_.empty() ? sum : sum + (lost_[end] - lost_[start]);
  }

 private:
  std::vector<double> sums_, lost_;
};

class Profile {
 public:
  // Values are in units of about the noise. `weights` may be null. Both must outlive the profile.
  Profile(const double* values, const double* weights, Index n)
      : values_(values), weights_(weights) {
    double total = 0, lightest = HUGE_VAL;
    for (Index i = 0; weights && i < n; ++i) total += weights[i], lightest = std::min(lightest, weights[i]);
    const bool compensated = lightest < 1e-13 * total;
    sums_.reset(n, compensated);
    if (weights) totals_.reset(n, compensated);
    // A step beyond any doubt is shortened, or it would swamp the sums after it.
    constexpr double kLongestStep = 1e6;
    double base = 0, origin = 0;
    for (Index i = 0; i < n; ++i) {
      const Index before = std::max<Index>(i - 1, 0);
      const double step = values[i] - values[before], w = weight(i), lighter = std::min(w, weight(before));
      if (i == 0 || step * step * lighter > kLongestStep * kLongestStep) {
        base = i ? base + (values[i - 1] - origin) + std::copysign(kLongestStep / std::sqrt(lighter), step) : 0;
        origin = values[i];
      }
      sums_.add(i, w * (base + (values[i] - origin)));
      if (weights) totals_.add(i, w);
    }
  }

  Index size() const { return sums_.size(); }
  double value(Index i) const { return values_[i]; }
  double weight(Index i) const { return weights_ ? weights_[i] : 1; }

  // Means are comparable with each other, and with `point`, but not with `value`.
  Window window(Index start, Index end) const {
    const double weight = weights_ ? totals_.between(start, end) : end - start;
    return {weight, sums_.between(start, end) / weight, end - start};
  }
  double point(Index i) const { return sums_.between(i, i + 1) / weight(i); }

 private:
  const double *values_, *weights_;
  RunningSum sums_, totals_;
};

// For each length l = 2^j: the variance of the mean of l points, times l, from the differences between
// adjacent windows inside one segment (Allan's variance), and about how many independent pairs there were.
inline void variance_by_scale(const Profile& profile, const Edges& edges, double* variances, double* pairs) {
  constexpr Index kEnough = 1 << 14;
  for (int j = 0; j < kScales; ++j) {
    const Index length = Index{1} << j, stride = std::max({Index{1}, length / 4, profile.size() / kEnough | 1});
    double total = 0, count = 0, independent = 0;
    Index middle = 0;
    for (size_t k = 0; k + 1 < edges.size() && 2 * length <= profile.size(); ++k) {
      const Index first = edges[k] + length, last = edges[k + 1] - length;
      if (first > last) continue;
      independent += double(last - first) / length + 1;
      for (middle = std::max(middle, first); middle <= last; middle += stride, ++count) {
        const Window left = profile.window(middle - length, middle), right = profile.window(middle, middle + length);
        const double gap = right.mean - left.mean;
        total += gap * gap * left.weight * right.weight / (left.weight + right.weight);
      }
    }
    variances[j] = count ? total / count : 0;
    pairs[j] = std::min(independent, count);
  }
}

// Mean squared errors of the residuals around a segmentation.
struct Errors {
  double plain;     // as they are
  double fourth;    // their mean fourth power
  double trend;     // less one slope common to all segments
  double smoothed;  // less a multiple of one moving average of those before: the best of kRates
  double two_term;  // less multiples of the one before and of such an average
};

inline Errors prediction_errors(const Profile& profile, const Edges& edges, bool predict) {
  constexpr int kRates = 8;  // the averages forget at the rates 1, 1/2, 1/4, ...
  double rate[kRates], cross[kRates] = {}, square[kRates] = {}, with_last[kRates] = {};
  for (int i = 0; i < kRates; ++i) rate[i] = 1.0 / (1 << i);
  double plain = 0, fourth = 0, predicted = 0, steps = 0, along = 0, spread = 0;
  for (size_t k = 0; k + 1 < edges.size(); ++k) {
    const Index start = edges[k], end = edges[k + 1];
    const double level = profile.window(start, end).mean - profile.point(start) + profile.value(start);
    double average[kRates] = {};
    for (Index t = start; t < end; ++t) {
      const double weight = profile.weight(t), residual = profile.value(t) - level, weighted = weight * residual;
      plain += weighted * residual;
      fourth += weighted * residual * weighted * residual;
      if (!predict) continue;
      const double time = t - 0.5 * (start + end - 1), last = average[0];
      along += weighted * time, spread += weight * time * time;
      if (t > start) {
        predicted += weighted * residual;
        steps += std::min(weight, profile.weight(t - 1)) * (residual - last) * (residual - last);
      }
      const double warming = t - start < (1 << kRates) ? 1.0 / (t - start + 1) : 0;
      for (int i = 0; i < kRates; ++i) {
        const double term = weight * average[i];
        cross[i] += term * residual;
        square[i] += term * average[i];
        with_last[i] += term * last;
        average[i] += std::max(rate[i], warming) * (residual - average[i]);
      }
    }
  }
  // Only positive dependence counts: fitting the levels leaves a negative one.
  double one = 0, two = 0;
  for (int i = 0; i < kRates; ++i) {
    if (cross[i] > 0) one = std::max(one, cross[i] * cross[i] / square[i]);
    const double shared = i && cross[0] > 0 ? with_last[i] / square[0] : 0;
    const double own_cross = cross[i] - shared * cross[0], own_square = square[i] - shared * with_last[i];
    if (shared && own_square > 1e-9 * square[i])
      two = std::max(two, cross[0] * cross[0] / square[0] + own_cross * own_cross / own_square);
  }
  // A segment's first point has nothing to be predicted from.
  const double n = profile.size(), n_predicted = std::max(1.0, n - (edges.size() - 1));
  // On a smooth curve an error can be lost in rounding. To beat the last point fourfold is proof enough.
  const auto bounded = [&](double error) {
    const double least = steps / n_predicted / 4;
    return error < std::max(least, 1e-10 * plain / n) ? least : error;
  };
  return {plain / n, fourth / n, bounded((plain - (spread ? along * along / spread : 0)) / n),
          bounded((predicted - one) / n_predicted), bounded((predicted - two) / n_predicted)};
}

}  // namespace minpen::evidence
