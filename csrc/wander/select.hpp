// Chooses among candidate changes, by generalised least squares and a price for each segment.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <type_traits>
#include <vector>

#include "channels.hpp"

namespace minpen::wander {

// A function given at equal spacings, and constant beyond. With no values it is zero.
struct Curve {
  const double* values;
  Index size;
  double first, spacing;

  double at(double x) const {
    const double place = std::clamp((x - first) / spacing, 0.0, size - 1.0);
    const Index below = std::min<Index>(place, size - 2);
    return values[below] + (place - below) * (values[below + 1] - values[below]);
  }
};

struct Prices {
  double per_place;  // times the log of the number of places that a segment could take
  double spacing;    // of changes, in points
  double tail;       // over the segment's length
  Index shortest;
  Curve by_log_jump, by_level;
  double largest_discount;  // for a change at a point whose odds are raised
};

// How the model's variances may be rescaled to suit the residuals.
struct Rescaling {
  double prior_points;  // the model as given counts for this many points
  double least;
};

struct Outcome {
  double criterion;  // twice the negative log of the restricted likelihood, plus the prices
  double scale;
};

// `Noise` is a Model, or the Models of several channels. Those are neither rescaled nor priced by rarity.
template <class Noise>
class Selector {
  static constexpr bool kOneChannel = std::is_same_v<Noise, Model>;
  using Stretch = std::conditional_t<kOneChannel, wander::Stretch, Stretches>;
  using Segment = std::conditional_t<kOneChannel, wander::Segment, Segments>;

 public:
  // Without `rescaling`, the model is taken as it is. A result other than 0 from `poll` abandons the work.
  Selector(const Signal& signal, const Prices& prices, const Rescaling* rescaling, int (*poll)())
      : signal_(signal), prices_(prices), rescaling_(rescaling), poll_(poll) {}

  // `edges` run from the start of a group to its end. Each segment costs `base_price` besides `prices`.
  [[gnu::flatten]] Outcome select(const Index* edges, Index n_edges, const Noise& model, double base_price) {
    edges_.assign(edges, edges + n_edges);
    base_price_ = base_price, n_points_ = edges_.back() - edges_[0];
    model_ = model, opening_ = opening(model);
    LogProduct precisions;
    stretches_.clear();
    for (Index k = 0; k + 1 < n_edges; ++k)
      stretches_.push_back(summarise(signal_, model, edges[k], edges[k + 1], precisions));
    double log_determinant = 0;
    if constexpr (kOneChannel) log_determinant = rescaling_ ? finish_determinant(precisions) : 0;

    Totals totals = add_up();
    for (bool more = true; more && stretches_.size() > 1; totals = add_up()) more = drop_changes(1 / scale_of(totals));
    if (!rescaling_) return {totals.squares + totals.prices, 1};
    const double likeliest = scale_for(totals.squares, n_points_), prior = rescaling_->prior_points;
    return {(totals.squares + prior) / likeliest + (n_points_ + prior) * std::log(likeliest) - prior + log_determinant +
                totals.prices,
            scale_of(totals)};
  }

  const std::vector<Index>& edges() const { return edges_; }

 private:
  // A pass merges at most this many stretches into one, which keeps it linear. Passes repeat until none merges.
  static constexpr Index kBand = 6;
  static constexpr Index kSurvivors = 4;
  static constexpr Index kStretchesPerPoll = kOneChannel ? 1 << 16 : 1 << 7;
  static constexpr double kForbidden = 1e100;

  struct Totals {
    double squares, prices;
  };

  struct Link {
    std::uint8_t n_merged;  // stretches in a route's last segment
    std::uint8_t before;    // the route that it continues, by its rank among those that end where the segment starts
  };

  // The best way found to end with one given segment.
  struct Route {
    double criterion;
    Link link;
    Segment last;
  };
  using Routes = std::array<Route, kSurvivors>;

  // A segment that has begun.
  struct Open {
    bool live;
    Index from;
    double unpriced;  // the criterion if it ended here, less its own price
    Stretch merged;
  };

  double scale_for(double squares, double freedom) const {
    if (!rescaling_) return 1;
    return std::max((squares + rescaling_->prior_points) / (freedom + rescaling_->prior_points), rescaling_->least);
  }

  // A change absorbs about two points' worth of noise: one for its level and one for its place.
  double scale_of(const Totals& totals) const {
    return scale_for(totals.squares, std::max<double>(1, n_points_ + 1 - 2 * Index(stretches_.size())));
  }

  double finish_determinant(LogProduct& precisions) const {
    const double anchor = stretches_[0].anchor;
    Stretch whole{anchor, 0, {{1, 0}, {0, 0}}, {}, {}, {{anchor, 0}, {{0, 0}, {0, opening_.wave_variance}}, 0}};
    for (const Stretch& next : stretches_) {
      precisions.times(1 / widening(whole, next).determinant());
      whole = join(whole, next);
    }
    return std::log(whole.information.level.level) - precisions.value();
  }

  double length_price(Index start, Index end, const Stretch& stretch) const {
    const Index length = end - start;
    if (length < prices_.shortest && length < n_points_) return kForbidden;
    double price = base_price_ + prices_.tail / length;
    if (const double odds = signal_.odds_of_change(start); odds > 1)
      price -= std::min(2 * std::log(odds), prices_.largest_discount);
    if (!prices_.per_place) return price;
    // Correlated points are worth fewer independent ones, and so leave more distinct places.
    const double worth = length * worth_of_a_point(model_, stretch);
    return price + prices_.per_place * std::log(1 + prices_.spacing / worth);
  }

  double price(double for_length, const Segment& segment, const Segment* before) const {
    if constexpr (kOneChannel) {
      if (prices_.by_level.size) for_length += prices_.by_level.at(segment.first_level);
      if (prices_.by_log_jump.size && before)
        for_length += prices_.by_log_jump.at(std::log(std::abs(segment.first_level - before->last.level)));
    }
    return std::max(for_length, 0.0);
  }

  Totals add_up() const {
    Totals totals{};
    Segment before = opening_;
    for (size_t k = 0; k < stretches_.size(); ++k) {
      const Segment segment = fit(before, stretches_[k]);
      totals.squares += segment.squares;
      totals.prices += price(length_price(edges_[k], edges_[k + 1], stretches_[k]), segment, k ? &before : nullptr);
      before = segment;
    }
    return totals;
  }

  Route close(Open& open, Index to, Index n_survivors, double precision) const {
    const Routes& arrivals = routes_[open.from % routes_.size()];
    const double for_length = length_price(edges_[open.from], edges_[to], open.merged);
    Route best{HUGE_VAL, {}, {}};
    for (Index rank = 0; rank < n_survivors && arrivals[rank].criterion < HUGE_VAL; ++rank) {
      const Segment segment = fit(arrivals[rank].last, open.merged);
      const double unpriced = arrivals[rank].criterion + segment.squares * precision;
      const double criterion = unpriced + price(for_length, segment, open.from ? &arrivals[rank].last : nullptr);
      if (rank == 0) open.unpriced = unpriced;
      if (criterion < best.criterion) best = {criterion, {std::uint8_t(to - open.from), std::uint8_t(rank)}, segment};
    }
    return best;
  }

  // One pass of dynamic programming. A segment's cost depends a little on the one before it, through the wave
  // that crosses the change and through the jump, so the best few routes to each change are continued.
  bool drop_changes(double precision) {
    const Index count = stretches_.size(), n_survivors = prices_.by_log_jump.size ? kSurvivors : 1;
    // Merging only adds squares, so an opening that trails by more than a new segment costs is given up.
    const double hopeless = base_price_ + prices_.tail + 10 * prices_.per_place;
    links_.resize((count + 1) * n_survivors);
    routes_[0].fill({HUGE_VAL, {}, opening_});
    routes_[0][0].criterion = 0;
    std::array<Open, kBand> open{};
    for (Index to = 1; to <= count; ++to) {
      if (++work_ % kStretchesPerPoll == 0 && poll_()) return false;
      Routes& best = routes_[to % routes_.size()];
      std::fill_n(best.begin(), n_survivors, Route{HUGE_VAL, {}, {}});
      for (Open& segment : open)
        if (segment.live && segment.from >= to - kBand) segment.merged = join(segment.merged, stretches_[to - 1]);
      open[to % kBand] = {true, to - 1, 0, stretches_[to - 1]};
      for (Open& segment : open) {
        if (!segment.live) continue;
        Route route = close(segment, to, n_survivors, precision);
        for (Index rank = 0; rank < n_survivors; ++rank)
          if (route.criterion < best[rank].criterion) std::swap(route, best[rank]);
      }
      for (Index rank = 0; rank < n_survivors; ++rank) links_[to * n_survivors + rank] = best[rank].link;
      if (to < count && edges_[to + 1] - edges_[to] >= prices_.shortest)
        for (Open& segment : open) segment.live &= segment.unpriced < best[0].criterion + hopeless;
    }
    ends_.clear();
    for (Index to = count, rank = 0; to;) {
      const Link link = links_[to * n_survivors + rank];
      if (!link.n_merged) return false;  // Only if the arithmetic overflowed.
      ends_.push_back(to), to -= link.n_merged, rank = link.before;
    }
    const Index n_kept = ends_.size();
    for (Index k = 0, from = 0; k < n_kept; ++k) {
      Stretch merged = stretches_[from];
      while (++from < ends_[n_kept - 1 - k]) merged = join(merged, stretches_[from]);
      stretches_[k] = merged, edges_[k + 1] = edges_[from];
    }
    stretches_.resize(n_kept), edges_.resize(n_kept + 1);
    // To measure the noise, the last few merges do not matter.
    return n_kept < (rescaling_ ? count - count / 16 : count);
  }

  const Signal signal_;
  const Prices prices_;
  const Rescaling* rescaling_;
  int (*poll_)();
  Index n_points_ = 0, work_ = 0;
  double base_price_ = 0;
  Noise model_{};
  Segment opening_{};
  std::vector<Index> edges_, ends_;
  std::deque<Stretch> stretches_;  // Its small blocks fit in the memory that the engine has just freed.
  std::array<Routes, 8> routes_;  // to the last few ends
  static_assert(kBand < 8);
  std::vector<Link> links_;
};

}  // namespace minpen::wander
