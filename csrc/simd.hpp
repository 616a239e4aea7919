// Vectors of doubles, as wide as the instruction set that this file is compiled for.
// Only correctly rounded operations belong here: every instruction set must give the same bits.
#pragma once

#include <cstring>
#include <limits>

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace minpen {

#if defined(__AVX512F__)
constexpr int kWidth = 8;
#elif defined(__AVX2__)
constexpr int kWidth = 4;
#else
constexpr int kWidth = 2;
#endif

constexpr double kInf = std::numeric_limits<double>::infinity();

using Vec = double __attribute__((vector_size(8 * kWidth)));
using Mask = decltype(Vec{} < Vec{});

inline Vec splat(double x) { return x - Vec{}; }

inline Vec load(const double* from) {
  Vec x;
  std::memcpy(&x, from, sizeof x);
  return x;
}

inline void store(double* to, Vec x) { std::memcpy(to, &x, sizeof x); }

// vmin and vmax return b on a tie or a NaN. Bit i of less(a, b) says whether a[i] < b[i].
#if defined(__AVX512F__)
inline Vec vmin(Vec a, Vec b) { return _mm512_maskz_min_pd(0xFF, a, b); }
inline Vec vmax(Vec a, Vec b) { return _mm512_maskz_max_pd(0xFF, a, b); }
inline Vec vsqrt(Vec x) { return _mm512_maskz_sqrt_pd(0xFF, x); }
inline unsigned less(Vec a, Vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
#elif defined(__AVX2__)
inline Vec vmin(Vec a, Vec b) { return _mm256_min_pd(a, b); }
inline Vec vmax(Vec a, Vec b) { return _mm256_max_pd(a, b); }
inline Vec vsqrt(Vec x) { return _mm256_sqrt_pd(x); }
inline unsigned less(Vec a, Vec b) { return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ)); }
#elif defined(__SSE2__)
inline Vec vmin(Vec a, Vec b) { return _mm_min_pd(a, b); }
inline Vec vmax(Vec a, Vec b) { return _mm_max_pd(a, b); }
inline Vec vsqrt(Vec x) { return _mm_sqrt_pd(x); }
inline unsigned less(Vec a, Vec b) { return _mm_movemask_pd(_mm_cmplt_pd(a, b)); }
#else
inline Vec vmin(Vec a, Vec b) { return a < b ? a : b; }
inline Vec vmax(Vec a, Vec b) { return a > b ? a : b; }
inline Vec vsqrt(Vec x) { return Vec{__builtin_sqrt(x[0]), __builtin_sqrt(x[1])}; }
inline unsigned less(Vec a, Vec b) { return (a[0] < b[0]) | (a[1] < b[1]) << 1; }
#endif

}  // namespace minpen
