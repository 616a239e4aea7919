// Operations on the statistics of kTile sets of points at once, for costs that join.
#pragma once

#include <algorithm>

#include "costs/cost.hpp"
#include "shuffle.hpp"

namespace minpen::dynamic {

// A row of kTile sets takes this many runs of vectors, each run holding every statistic once.
constexpr int kRunsPerRow = kTile / kWidth;

// Copies the statistics of one set between arrays of rows.
inline void copy_set(const Vec* rows, std::size_t from, Vec* target, std::size_t to, Index n_statistics) {
  const double* source = reinterpret_cast<const double*>(rows + from / kWidth * n_statistics) + from % kWidth;
  double* copy = reinterpret_cast<double*>(target + to / kWidth * n_statistics) + to % kWidth;
  for (Index k = 0; k < n_statistics * kWidth; k += kWidth) copy[k] = source[k];
}

// Set i of `target` becomes set i + kDistance of `row` followed by `next`; by empty sets if that is null.
template <int kDistance>
void shift_sets(const Vec* row, const Vec* next, Vec* target, Index n_statistics) {
  for (Index k = 0; k < n_statistics; ++k) {
    const auto run = [&](int i) {
      return i < kRunsPerRow ? row[i * n_statistics + k] : next ? next[(i - kRunsPerRow) * n_statistics + k] : Vec{};
    };
    for (int i = 0, from = kDistance / kWidth; i < kRunsPerRow; ++i, ++from)
      target[i * n_statistics + k] =
          pick<kDistance % kWidth, 1>(run(from), run(from + 1), std::make_integer_sequence<int, kWidth>());
  }
}

// kTile strips of `length` positions, end to end, up to and including `last`. Only those from `first` count.
struct Strips {
  Index first, last, length;

  Strips(Index first, Index last) : first(first), last(last), length((last - first) / kTile + 1) {}
  Index last_of(int strip) const { return last - (kTile - 1 - strip) * length; }
  Index first_of(int strip) const { return std::max(first, last_of(strip) - length + 1); }
};

class Rows {
 public:
  virtual ~Rows() = default;

  // Set i gains the points from the last position of strip i - 1 up to, but without, its own.
  virtual void add_strips(Vec* row, const Strips& strips) const = 0;
  // least[i] becomes the least, over the positions a of strip i, of values[a] + the cost of set i
  // joined to the points from a up to, but without, the strip's last position. Uses up the row.
  virtual void search_strips(Vec* row, const Strips& strips, const double* values, double* least) const = 0;
  virtual void join(Vec* row, const Vec* other) const = 0;
  virtual void scale(Vec* row, const double* factors) const = 0;
};

template <class Cost>
class RowsOf final : public Rows {
 public:
  explicit RowsOf(const Cost& cost) : cost_(cost), size_(cost.n_statistics()) {}

  void add_strips(Vec* row, const Strips& strips) const override {
    for (int set = 0; set < kTile; set += kWidth, row += size_)
      for (Index back = 1; back <= strips.length; ++back) cost_.add(row, {strips.last_of(set) - back, strips.length});
  }

  void search_strips(Vec* row, const Strips& strips, const double* values, double* least) const override {
    for (int set = 0; set < kTile; set += kWidth, row += size_) {
      Spaced points{strips.last_of(set), strips.length};
      Vec room = double(points.first - strips.first) + double(points.step) * element_numbers(), best = splat(kInf);
      for (Index back = 1;; ++back, room -= 1) {
        best = room < 0 ? best : vmin(points.gather(values, 1) + cost_.evaluate(row), best);
        if (back == strips.length) break;
        --points.first;
        cost_.add(row, points);
      }
      store(least + set, best);
    }
  }

  void join(Vec* row, const Vec* other) const override {
    for (int run = 0; run < kRunsPerRow; ++run) cost_.join(row + run * size_, other + run * size_);
  }

  void scale(Vec* row, const double* factors) const override {
    for (int run = 0; run < kRunsPerRow; ++run) cost_.scale(row + run * size_, load(factors + run * kWidth));
  }

 private:
  const Cost& cost_;
  Index size_;
};

}  // namespace minpen::dynamic
