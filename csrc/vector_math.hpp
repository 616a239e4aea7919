// Logarithm and exponential of vectors, to about one ulp. They use only correctly rounded
// operations, in a fixed order, so every instruction set gives the same bits; libm would not.
#pragma once

#include <cstdint>

#include "simd.hpp"

namespace minpen {
namespace math_detail {

using Bits = std::uint64_t __attribute__((vector_size(sizeof(Vec))));

// log 2 in two parts. The first has 32 bits, so its product with any exponent is exact.
constexpr double kLog2High = 0x1.62e42feep-1;
constexpr double kLog2Low = 0x1.a39ef35793c76p-33;
constexpr double kSmallestExponent = -708;

// exp(x) = scale * (1 + excess), where scale is a power of two.
struct Exponential {
  Vec scale, excess;
};

inline Exponential split_exponential(Vec x) {
  // Adding this rounds to an integer, and leaves that integer's biased exponent in the low bits.
  constexpr double kRounder = 0x1.8p52 + 1023;
  const Vec rounded = x * 0x1.71547652b82fep0 + kRounder;
  const Vec k = rounded - kRounder;
  const Vec r = (x - k * kLog2High) - k * kLog2Low;
  // Taylor's series to degree 13, as |r| <= log(2) / 2.
  const Vec r2 = r * r, r4 = r2 * r2;
  const Vec low = (1. / 2 + r * (1. / 6)) + r2 * (1. / 24 + r * (1. / 120));
  const Vec middle = (1. / 720 + r * (1. / 5040)) + r2 * (1. / 40320 + r * (1. / 362880));
  const Vec high = (1. / 3628800 + r * (1. / 39916800)) + r2 * (1. / 479001600 + r * (1. / 6227020800));
  return {Vec(Bits(rounded) << 52), r + r2 * (low + r4 * (middle + r4 * high))};
}

}  // namespace math_detail

// log(x) for finite x >= 2.3e-308. Anything from there down to zero gives about -709, so
// x * vlog(x) is zero at zero.
inline Vec vlog(Vec x) {
  using namespace math_detail;
  // x = 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  constexpr std::uint64_t kOne = 0x3ff0000000000000, kRootHalf = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t kFraction = 0x000fffffffffffff, kTwoTo52 = 0x4330000000000000;
  const Bits shifted = Bits(x) + (kOne - kRootHalf);
  const Vec k = Vec(shifted >> 52 | kTwoTo52) - (0x1p52 + 1023);
  const Vec f = Vec((shifted & kFraction) + kRootHalf) - 1;
  // log(1 + f) = 2 atanh(s) = f - s (f - tail), where tail = 2 s^2 / 3 + 2 s^4 / 5 + ...
  const Vec s = f / (2 + f), z = s * s, z2 = z * z, z4 = z2 * z2;
  const Vec low = (2. / 3 + z * (2. / 5)) + z2 * (2. / 7 + z * (2. / 9));
  const Vec middle = (2. / 11 + z * (2. / 13)) + z2 * (2. / 15 + z * (2. / 17));
  const Vec tail = z * (low + z4 * (middle + z4 * (2. / 19 + z * (2. / 21))));
  return k * kLog2High + (f - (s * (f - tail) - k * kLog2Low));
}

// exp(x) for x <= 709. Below -708, where it would soon be subnormal, it is zero.
inline Vec vexp(Vec x) {
  using namespace math_detail;
  const auto [scale, excess] = split_exponential(vmax(x, splat(kSmallestExponent)));
  return x < kSmallestExponent ? Vec{} : scale * (1 + excess);
}

// exp(x) - 1 for x <= 709, accurate near zero too.
inline Vec vexpm1(Vec x) {
  // Beyond -40 the result rounds to -1.
  const auto [scale, excess] = math_detail::split_exponential(vmax(x, splat(-40)));
  return (scale - 1) + scale * excess;
}

}  // namespace minpen
