// How far a change stands out from noise whose variance depends on the scale.
#pragma once

#include "profile.hpp"

namespace minpen::evidence {

struct Noise {
  const double* variances;  // by scale, as from variance_by_scale
  double tail;              // the range in Bernstein's inequality; 0 for Gaussian noise
  bool correlated;

  // The variance of a window's mean, when the question is whether it is off by `gap`.
  double of(const Window& window, double gap) const {
    const int j = 63 - __builtin_clzll(window.length);
    const double beyond = double(window.length) / (Index{1} << j) - 1;
    double variance = variances[j] + beyond * (variances[j + 1] - variances[j]);
    if (tail) variance += tail * std::abs(gap) * std::sqrt(window.weight / window.length) / 3;
    return variance / window.weight;
  }
};

// A change, its neighbours and theirs. Past a group's edge, the edge repeats.
struct Site {
  Index far_left, left, at, right, far_right;
};

struct Strength {
  double score;  // the squared z-score, less the charges below
  double square;
  Index reach;  // the widest windows that still show it half as well go this far on each side
};

// A squared z-score.
inline double contrast(const Noise& noise, const Window& a, const Window& b) {
  const double gap = a.mean - b.mean;
  return gap * gap / (noise.of(a, gap) + noise.of(b, gap));
}

// The same, for the hypothesis that three windows share one level.
inline double contrast(const Noise& noise, const Window& a, const Window& middle, const Window& b) {
  const double of_a = noise.of(a, 0), of_b = noise.of(b, 0), apart = a.mean - b.mean;
  const double gap = middle.mean - (a.mean * of_b + b.mean * of_a) / (of_a + of_b);
  return apart * apart / (of_a + of_b) + gap * gap / (noise.of(middle, gap) + of_a * of_b / (of_a + of_b));
}

// Under correlated noise a change may show best in windows shorter than its segments, so all are tried.
inline Strength strength(const Profile& profile, const Noise& noise, const Site& site) {
  constexpr double kSearchCharge = 6;  // 2 log 20: there are some twenty times more such windows than splits
  const Index whole = std::max(site.at - site.left, site.right - site.at);
  const Index widest = std::max(site.at - site.far_left, site.far_right - site.at);
  Strength best{-HUGE_VAL, 0, whole};
  for (Index reach = noise.correlated ? 1 : widest;; reach *= 2) {
    const Window left = profile.window(std::max(site.left, site.at - reach), site.at);
    const Window right = profile.window(site.at, std::min(site.right, site.at + reach));
    const double square = contrast(noise, left, right), charge = reach < whole ? kSearchCharge : 0;
    double score = square;
    // The two ends of a bump share its evidence.
    if (score - charge > best.score && site.at + reach >= site.right && site.far_right > site.right) {
      const Window beyond = profile.window(site.right, std::min(site.far_right, site.right + reach));
      score = std::min(score, contrast(noise, left, right, beyond) / 2);
    }
    if (score - charge > best.score && site.at - reach <= site.left && site.far_left < site.left) {
      const Window beyond = profile.window(std::max(site.far_left, site.left - reach), site.left);
      score = std::min(score, contrast(noise, beyond, left, right) / 2);
    }
    if (score - charge > best.score) best = {score - charge, square, reach};
    if (2 * square >= best.square) best.reach = reach;
    if (reach >= widest || (reach >= whole && best.score >= square)) return best;
  }
}

}  // namespace minpen::evidence
