// Moves elements within and between vectors.
#pragma once

#include <utility>

#include "simd.hpp"

namespace minpen {

// Elements kFirst, kFirst + kStep, ... of a followed by b.
template <int kFirst, int kStep, int... kIndex>
Vec pick(Vec a, Vec b, std::integer_sequence<int, kIndex...>) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, (kFirst + kStep * kIndex)...);
#else
  return __builtin_shuffle(a, b, Mask{(kFirst + kStep * kIndex)...});
#endif
}

// Every other element of a, then of b, from element kFirst.
template <int kFirst>
Vec alternate(Vec a, Vec b) {
  return pick<kFirst, 2>(a, b, std::make_integer_sequence<int, kWidth>());
}

// The last element of `below`, then all but the last of x.
inline Vec shift_in(Vec below, Vec x) { return pick<kWidth - 1, 1>(below, x, std::make_integer_sequence<int, kWidth>()); }

// Element i combines all the elements of rows[i], for kWidth rows.
template <Vec (*kCombine)(Vec, Vec), int kRows = kWidth>
inline Vec reduce_rows(const Vec* rows) {
  if constexpr (kRows == 1) {
    return rows[0];
  } else {
    const Vec a = reduce_rows<kCombine, kRows / 2>(rows), b = reduce_rows<kCombine, kRows / 2>(rows + kRows / 2);
    return kCombine(alternate<0>(a, b), alternate<1>(a, b));
  }
}

inline double smallest(Vec x) {
  for (int count = kWidth; count > 1; count /= 2) x = vmin(alternate<0>(x, x), alternate<1>(x, x));
  return x[0];
}

// Transposes kWidth rows in place.
inline void transpose(Vec* rows) {
  for (int done = 1; done < kWidth; done *= 2) {
    Vec mixed[kWidth];
    for (int i = 0; i < kWidth / 2; ++i) {
      mixed[i] = alternate<0>(rows[2 * i], rows[2 * i + 1]);
      mixed[kWidth / 2 + i] = alternate<1>(rows[2 * i], rows[2 * i + 1]);
    }
    for (int i = 0; i < kWidth; ++i) rows[i] = mixed[i];
  }
}

}  // namespace minpen
