// A segmentation from which changes can be dropped, weakest first, and moved.
#pragma once

#include <functional>
#include <queue>

#include "position.hpp"

namespace minpen::evidence {

class Chain {
 public:
  // `boundaries` are the edges of groups, which stay.
  Chain(const Profile& profile, const Noise& noise, const Edges& edges, const Edges& boundaries)
      : profile_(profile), noise_(noise), links_(edges.size()) {
    auto boundary = boundaries.begin();
    for (size_t i = 0; i < edges.size(); ++i) {
      const bool fixed = edges[i] == *boundary;
      links_[i] = {edges[i], Index(i) - 1, Index(i) + 1, fixed, 0};
      boundary += fixed, n_changes_ += !fixed;
    }
  }

  Edges edges() const {
    Edges found;
    for (Index i = 0; i < Index(links_.size()); i = links_[i].next) found.push_back(links_[i].at);
    return found;
  }

  // Drops the weakest change while its score is below prices[k - 1], where k changes are left.
  // A segment of one point always goes. Returns false if `poll` says to stop.
  bool thin(const double* prices, int (*poll)()) {
    using Ranked = std::pair<double, Index>;
    std::vector<Ranked> ranks;
    for_changes([&](Index i) { ranks.emplace_back(links_[i].rank = rank(i), i); });
    std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> queue(std::greater<>(), std::move(ranks));
    for (Index turn = 1; n_changes_; ++turn) {
      if (turn % (1 << 16) == 0 && poll()) return false;
      const auto [weakest, i] = queue.top();
      queue.pop();
      if (weakest != links_[i].rank) continue;
      if (weakest >= prices[n_changes_ - 1]) break;
      const Index left = links_[i].previous, right = links_[i].next;
      links_[left].next = right, links_[right].previous = left, links_[i].rank = NAN, --n_changes_;
      for (const Index near : {before(left), left, right, after(right)}) {
        if (links_[near].fixed) continue;
        const double updated = rank(near);
        if (updated != links_[near].rank) queue.emplace(links_[near].rank = updated, near);
      }
    }
    return true;
  }

  // Moves each change in turn to its likeliest position.
  void relocate(Index min_size, bool robust) {
    for_changes([&](Index i) {
      trace(i, min_size, robust);
      links_[i].at = likelihood_.mode();
    });
  }

  // For each change, its z-score, and the two ends of a 95% interval for its position.
  void assess(Index min_size, bool robust, double* scores, Index* intervals) {
    for_changes([&](Index i) {
      *scores++ = std::sqrt(trace(i, min_size, robust).square);
      likelihood_.bounds(0.025, intervals[0], intervals[1]);
      intervals[0] = std::min(intervals[0], links_[i].at), intervals[1] = std::max(intervals[1], links_[i].at);
      intervals += 2;
    });
  }

 private:
  struct Link {
    Index at, previous, next;
    bool fixed;
    double rank;
  };

  template <class Visit>
  void for_changes(Visit visit) {
    for (Index i = 0; i < Index(links_.size()); i = links_[i].next)
      if (!links_[i].fixed) visit(i);
  }

  Index before(Index i) const { return links_[i].fixed ? i : links_[i].previous; }
  Index after(Index i) const { return links_[i].fixed ? i : links_[i].next; }

  Site site(Index i) const {
    const Index left = links_[i].previous, right = links_[i].next;
    return {links_[before(left)].at, links_[left].at, links_[i].at, links_[right].at, links_[after(right)].at};
  }

  // Not negative, except beside a segment of one point. Never NaN, which marks a dropped change.
  double rank(Index i) const {
    const Site here = site(i);
    if (here.at - here.left > 1 && here.right - here.at > 1) return std::max(0.0, strength(profile_, noise_, here).score);
    const Window left = profile_.window(here.left, here.at), right = profile_.window(here.at, here.right);
    return -1 / (1 + std::max(0.0, contrast(noise_, left, right)));
  }

  // Traces the likelihood of a change's position between its two neighbours.
  Strength trace(Index i, Index min_size, bool robust) {
    Site here = site(i);
    here.far_left = here.left, here.far_right = here.right;
    const Strength found = strength(profile_, noise_, here);
    trace_position(profile_, noise_, here, found, min_size, robust, likelihood_);
    return found;
  }

  const Profile& profile_;
  const Noise noise_;
  std::vector<Link> links_;
  Index n_changes_ = 0;
  Likelihood likelihood_;
};

}  // namespace minpen::evidence
