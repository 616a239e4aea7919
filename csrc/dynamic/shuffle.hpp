// Moves between "one vector per point of a tile" and "one element per point of a tile".
#pragma once

#include "simd.hpp"

namespace minpen::dynamic {

// Every other element of a, then of b, from element kFirst.
template <int kFirst>
Vec alternate(Vec a, Vec b) {
  constexpr int k = kFirst;
#if defined(__AVX512F__)
  return __builtin_shufflevector(a, b, k, k + 2, k + 4, k + 6, k + 8, k + 10, k + 12, k + 14);
#elif defined(__AVX2__)
  return __builtin_shufflevector(a, b, k, k + 2, k + 4, k + 6);
#else
  return __builtin_shufflevector(a, b, k, k + 2);
#endif
}

// Element i is the smallest element of rows[i], for kWidth rows.
template <int kRows = kWidth>
Vec row_minima(const Vec* rows) {
  if constexpr (kRows == 1) {
    return rows[0];
  } else {
    const Vec a = row_minima<kRows / 2>(rows), b = row_minima<kRows / 2>(rows + kRows / 2);
    return vmin(alternate<0>(a, b), alternate<1>(a, b));
  }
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

}  // namespace minpen::dynamic
