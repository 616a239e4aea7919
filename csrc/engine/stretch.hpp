// Summaries of a stretch of points. None comes from global prefix sums, which fail on offsets and
// huge steps: each is accurate relative to its own residual sum of squares.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "../simd.hpp"

namespace minpen::engine {

using Index = std::ptrdiff_t;

// Positions advance together in blocks of this many, on every instruction set.
constexpr int kBlock = 16;

struct Signal {
  const double* values;
  const double* weights;  // positive, or null for ones
  double weight(Index i) const { return weights ? weights[i] : 1.0; }

  // Sums about a segment's first value cancel if that point is far lighter than the rest. Such
  // signals join one point at a time instead, which is slower.
  bool is_lopsided(Index n) const {
    if (!weights) return false;
    double lightest = weights[0], heaviest = weights[0];
    for (Index i = 1; i < n; ++i) lightest = std::min(lightest, weights[i]), heaviest = std::max(heaviest, weights[i]);
    return heaviest > 1e6 * lightest;
  }
};

template <class T>
struct Stretch {
  T weight, mean, rss;
};

template <class T>
Stretch<T> join(const Stretch<T>& a, const Stretch<double>& b) {
  const T weight = a.weight + b.weight, gap = b.mean - a.mean, move = gap * (b.weight / weight);
  return {weight, a.mean + move, a.rss + b.rss + a.weight * gap * move};
}

// What is left of `whole` without its end, `tail`.
inline Stretch<double> head(const Stretch<double>& whole, const Stretch<double>& tail) {
  const double weight = whole.weight - tail.weight, gap = whole.mean - tail.mean;
  const double move = gap * (tail.weight / weight);
  return {weight, whole.mean + move, whole.rss - tail.rss - whole.weight * gap * move};
}

// Windows of a fixed width, sliding right. Each joins a suffix of one chunk to a prefix of the
// next, so that no point is ever subtracted.
class SlidingWindow {
 public:
  void reset(Signal signal, Index start, Index width) {
    signal_ = signal;
    start_ = start;
    suffixes_.resize(width);
    offset_ = 0;
  }

  Stretch<double> next() {
    const Index width = suffixes_.size();
    Stretch<double> window;
    if (offset_ == 0) {
      suffixes_[width - 1] = point(start_ + width - 1);
      for (Index i = width - 2; i >= 0; --i) suffixes_[i] = join(suffixes_[i + 1], point(start_ + i));
      window = suffixes_[0];
    } else {
      const Stretch<double> last = point(start_ + width - 1);
      prefix_ = offset_ == 1 ? last : join(prefix_, last);
      window = join(suffixes_[offset_], prefix_);
    }
    ++start_;
    if (++offset_ == width) offset_ = 0;
    return window;
  }

 private:
  Stretch<double> point(Index i) const { return {signal_.weight(i), signal_.values[i], 0}; }

  Signal signal_{};
  Index start_ = 0, offset_ = 0;
  std::vector<Stretch<double>> suffixes_;
  Stretch<double> prefix_{};
};

}  // namespace minpen::engine
