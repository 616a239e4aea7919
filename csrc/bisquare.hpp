// Robust regression of y on x, step for step as MASS::rlm(psi = psi.bisquare) does it: start from least
// squares, then reweight at most 20 times with the scale median|residual| / 0.6745.
// Unlike there, no tolerance depends on the units or the offset of the data.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "simd.hpp"

namespace minpen {

class Bisquare {
 public:
  void reserve(std::ptrdiff_t capacity) {
    for (auto* array : {&x_, &y_, &near_}) array->resize(capacity + kWidth);
  }

  // NaN if all x are equal. Faster when called on nearly the same points as last time.
  double slope(const double* x, const double* y, std::ptrdiff_t n) {
    n_ = n;
    const double unit = standardise(y, y_.data()) / standardise(x, x_.data());
    double sxx = 0, sxy = 0, rss = 0;
    for (std::ptrdiff_t i = 0; i < n; ++i) sxx += x_[i] * x_[i], sxy += x_[i] * y_[i];
    const double start = sxy / sxx;
    if (n < 3 || !(sxx > 0)) return start * unit;
    for (std::ptrdiff_t i = 0; i < n; ++i) y_[i] -= start * x_[i], rss += y_[i] * y_[i];
    std::fill_n(&x_[n], kWidth, 0.0);
    std::fill_n(&y_[n], kWidth, kFar);

    // y now holds residuals, orthogonal to every line, so sums of squares have a closed form.
    const auto squares = [&](double a, double b) { return n * a * a + sxx * b * b; };
    Line line{0, 0};
    for (double& scale : scales_) {
      scale = median_residual(line, scale);
      const Line old = line;
      if (scale == 0 || !reweight(line, 0.6745 / (4.685 * scale))) break;
      if (squares(line.a - old.a, line.b - old.b) <= 1e-8 * (rss + squares(old.a, old.b))) break;
    }
    return (start + line.b) * unit;
  }

 private:
  struct Line {
    double a, b;
  };
  static constexpr double kFar = 1e100;  // Pads the last vector with points of weight 0.

  // Centres the values and divides them by the unit that it returns.
  double standardise(const double* from, double* to) const {
    double sum = 0, spread = 0;
    for (std::ptrdiff_t i = 0; i < n_; ++i) {
      to[i] = from[i] - from[n_ - 1];
      sum += to[i];
      spread = std::max(spread, std::abs(to[i]));
    }
    const double unit = spread > 0 ? spread : 1, mean = sum / n_;
    for (std::ptrdiff_t i = 0; i < n_; ++i) to[i] = (to[i] - mean) / unit;
    return unit;
  }

  // Exact. Only the residuals near the guess are ranked, if the median is among them.
  double median_residual(Line line, double guess) {
    const double *x = x_.data(), *y = y_.data();
    double* near = near_.data();
    const std::ptrdiff_t n = n_;
    for (double margin = 24.0 / n;; margin *= 8) {
      const bool all = margin > 0.5 || guess == 0;
      const double low = all ? 0 : guess * (1 - margin), high = all ? kInf : guess * (1 + margin);
      std::ptrdiff_t below = 0, upto = 0;
      for (std::ptrdiff_t i = 0; i < n; ++i) {
        const double residual = std::abs(y[i] - line.a - line.b * x[i]);
        near[upto - below] = residual;
        below += low > residual;
        upto += high >= residual;
      }
      if (below > (n - 1) / 2 || upto <= n / 2) {
        if (all) return 0;  // Some residuals are NaN.
        continue;
      }
      double* middle = near + (n / 2 - below);
      std::nth_element(near, middle, near + (upto - below));
      return n % 2 ? *middle : (*middle + *std::max_element(near, middle)) / 2;
    }
  }

  // False if the points that keep a weight do not determine a line.
  bool reweight(Line& line, double per_cutoff) const {
    Vec w0{}, wx{}, wr{}, wxx{}, wxr{};
    for (std::ptrdiff_t i = 0; i < n_; i += kWidth) {
      const Vec x = load(&x_[i]), r = load(&y_[i]) - line.a - line.b * x, u = r * per_cutoff;
      const Vec root = vmax(1 - u * u, Vec{}), w = root * root, weighted = w * x;
      w0 += w, wx += weighted, wr += w * r, wxx += weighted * x, wxr += weighted * r;
    }
    const double mean_x = sum(wx) / sum(w0), mean_r = sum(wr) / sum(w0);
    const double spread = sum(wxx) - mean_x * sum(wx);
    if (!(spread > 1e-13 * sum(wxx))) return false;
    const double turn = (sum(wxr) - mean_x * sum(wr)) / spread;
    line = {line.a + mean_r - turn * mean_x, line.b + turn};
    return true;
  }

  static double sum(Vec v) {
    double total = 0;
    for (int lane = 0; lane < kWidth; ++lane) total += v[lane];
    return total;
  }

  std::ptrdiff_t n_ = 0;
  std::vector<double> x_, y_, near_;
  std::array<double, 20> scales_{};  // One per reweighting; the last call's are this call's guesses.
};

}  // namespace minpen
