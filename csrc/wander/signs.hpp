// Signs of wander inside segments. True steps in independent noise show none, however many they are.
#pragma once

#include <algorithm>
#include <vector>

#include "line.hpp"

namespace minpen::wander {

// Sums that are near zero under independent noise, with their variances. The first is the lean: the residuals'
// regression on the line through the segments' midpoints. The rest are the covariances of adjacent windows of
// 1, 2, 4, ... points.
struct Signs {
  static constexpr int kCount = 10;
  double sums[kCount] = {}, variances[kCount] = {};
  double line = 0;  // see line.hpp; it belongs to one group, and is not added

  void add(const Signs& other) {
    for (int j = 0; j < kCount; ++j) sums[j] += other.sums[j], variances[j] += other.variances[j];
  }
  double score(int j) const { return variances[j] > 0 ? sums[j] / std::sqrt(variances[j]) : 0; }
  double largest_window_score() const {
    double largest = 0;
    for (int j = 1; j < kCount; ++j) largest = std::max(largest, score(j));
    return largest;
  }
};

class SignReader {
 public:
  // A segment's noise is taken to be no less than `least_variance`.
  SignReader(const Signal& signal, double least_variance) : signal_(signal), least_variance_(least_variance) {}

  // `edges` run from the start of a group to its end.
  Signs read(const Index* edges, Index n_edges) {
    segments_.clear();
    for (Index k = 0; k + 1 < n_edges; ++k)
      segments_.push_back(Cloud::of(signal_, edges[k], edges[k + 1], signal_.average(edges[k], edges[k + 1])));
    const auto slope = [&](Index k) {
      return k < 0 || k + 2 >= n_edges ? 0 : 2 * (segments_[k + 1].value - segments_[k].value) / (edges[k + 2] - edges[k]);
    };
    Signs signs;
    for (Index k = 0; k + 1 < n_edges; ++k)
      add_segment(edges[k], edges[k + 1], segments_[k].value, slope(k - 1), slope(k), signs);
    if (segments_.size() > 2) signs.line = line_score(segments_, least_variance_);
    return signs;
  }

 private:
  void add_segment(Index start, Index end, double mean, double slope_before, double slope_after, Signs& signs) {
    const Index length = end - start;
    if (length < 2) return;
    running_.resize(length + 1);
    double sum = running_[0] = 0, squares = 0, along = 0, total = 0, line_sum = 0, line_squares = 0;
    for (Index i = 0; i < length; ++i) {
      const double weight = signal_.weight(start + i), residual = signal_.values[start + i] - mean;
      const double offset = i - (length - 1) / 2.0, line = offset * (offset < 0 ? slope_before : slope_after);
      running_[i + 1] = sum += signal_.weights ? std::sqrt(weight) * residual : residual;
      squares += weight * residual * residual, along += weight * line * residual;
      total += weight, line_sum += weight * line, line_squares += weight * line * line;
    }
    const double own = squares / (length - 1), variance = std::max(own, least_variance_);
    signs.sums[0] += along, signs.variances[0] += (line_squares - line_sum * line_sum / total) * variance;

    for (Index j = 1, window = 1; j < Signs::kCount && 2 * window <= length; ++j, window *= 2) {
      const Index stride = std::max<Index>(1, window / 4);
      double products = 0, count = 0;
      for (Index i = window; i + window <= length; i += stride, ++count)
        products += (running_[i] - running_[i - window]) * (running_[i + window] - running_[i]);
      // Fitting the mean leaves a negative covariance, which is added back.
      signs.sums[j] += stride * (products / window + count * window * own / length);
      signs.variances[j] += stride * count * own * variance * (2.0 * window * window + 1) / (3 * window);
    }
  }

  const Signal signal_;
  const double least_variance_;
  std::vector<Cloud> segments_;
  std::vector<double> running_;
};

}  // namespace minpen::wander
