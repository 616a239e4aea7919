// Functional pruning (Rigaill's pDPA; Maidstone, Hocking, Rigaill and Fearnhead's FPOP), lane by
// lane. Two candidates differ by a function of the last segment's level that later points leave
// unchanged, so one that is beaten at every level is beaten for good. Ties go to the earlier one.
#pragma once

#include "stretch.hpp"

namespace minpen::engine {

struct Interval {
  Vec lo, hi;
};

// Two intervals, one inside and one around a set of levels.
struct Bracket {
  Interval inner, outer;
};

// The levels at which one candidate may still win: those of `kept` outside `lost`.
struct Region {
  Interval kept{splat(-kInf), splat(kInf)};  // no later candidate beats it here
  Interval lost{splat(kInf), splat(-kInf)};  // an earlier candidate beats it here

  Mask is_empty() const { return (kept.lo > kept.hi) | ((kept.lo >= lost.lo) & (kept.hi <= lost.hi)); }
};

// `excess` is by how much the early candidate leads the late one at the level that suits it best,
// the `mean` of the points between them, per unit of their weight.
template <class Loss>
void compare(const Loss& loss, double mean, Vec excess, Region& early, Region& late) {
  const Mask leads = excess >= 0;
  const auto [inner, outer] = loss.levels_within(mean, vmax(excess, Vec{}));
  early.kept.lo = leads ? vmax(outer.lo, early.kept.lo) : splat(kInf);
  early.kept.hi = leads ? vmin(outer.hi, early.kept.hi) : splat(-kInf);
  // One interval stands for a union, so a piece that does not touch it is dropped.
  Interval& lost = late.lost;
  const Mask joins = leads & ((lost.lo > lost.hi) | ((inner.lo <= lost.hi) & (inner.hi >= lost.lo)));
  lost.lo = joins ? vmin(inner.lo, lost.lo) : lost.lo;
  lost.hi = joins ? vmax(inner.hi, lost.hi) : lost.hi;
}

}  // namespace minpen::engine
