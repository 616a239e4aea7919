// The inner loop of both dynamic programs: for each point of a tile, the minimum over candidates of
// (best value before the candidate) + (cost of its segment).
//
// Tracking the winner would double the work. So the loop only notes which chunk of candidates
// won, and that one chunk is searched afterwards. The earliest candidate wins a tie.
#pragma once

#include "shuffle.hpp"
#include "dynamic/sweep.hpp"

namespace minpen::dynamic {

// A chunk's costs take 8 kB, and stay in the first-level cache while every row passes over them.
constexpr Index kChunk = 128;

// The values of kWidth slots at the tile's last point, to set against a change there. A forbidden
// segment proves nothing, so its value is minus infinity.
inline Vec final_values(const Sweep& sweep, Index slot, Vec before) {
  const Vec cost = sweep.costs(slot)[kTile - 1];
  return cost < kInf ? before + cost : splat(-kInf);
}

// Whether a change after this tile, of value `rival`, beats kTile slots. `before` holds their values.
inline bool all_beaten(const Sweep& sweep, Index slot, const double* before, double rival) {
  for (int i = 0; i < kTile; i += kWidth) {
    const Vec own = load(before + i);
    if (less(own, splat(kInf)) & ~less(splat(rival), final_values(sweep, slot + i, own))) return false;
  }
  return true;
}

struct TileMinima {
  double value[kTile];
  double chunk[kTile];  // The first slot of the winning chunk.

  void reset() {
    std::fill_n(value, kTile, kInf);
    std::fill_n(chunk, kTile, 0);
  }

  // Takes in `count` slots from `slot` on. `before` holds their values.
  void relax(const Sweep& sweep, Index slot, Index count, const double* before) {
    Vec least[kTile];
    for (Vec& each : least) each = splat(kInf);
    const Vec* costs = sweep.costs(slot);
    for (Index i = 0; i < count; i += kWidth, costs += kTile) {
      const Vec base = load(before + i);
      for (int j = 0; j < kTile; ++j) least[j] = vmin(base + costs[j], least[j]);
    }
    for (int j = 0; j < kTile; j += kWidth) {
      const Vec found = reduce_rows<vmin>(least + j), known = load(value + j);
      store(chunk + j, found < known ? splat(double(slot)) : load(chunk + j));
      store(value + j, vmin(found, known));
    }
  }

  // The slot that gave value[point], which must be finite. `before` holds the winning chunk's values.
  Index winner(const Sweep& sweep, int point, const double* before) const {
    const Index slot = Index(chunk[point]);
    const Vec* costs = sweep.costs(slot) + point;
    for (Index i = 0;; i += kWidth, costs += kTile) {
      const Vec sums = vmin(load(before + i) + *costs, splat(kInf));  // As in relax, NaN loses.
      const unsigned ties = less(splat(value[point]), sums) ^ ((1u << kWidth) - 1);
      if (ties) return slot + i + __builtin_ctz(ties);
    }
  }
};

}  // namespace minpen::dynamic
