// Where a change lies between its two neighbours, and how far it stands out.
#pragma once

#include <algorithm>
#include <vector>

#include "model.hpp"

namespace minpen::wander {

// A filter that walks into a segment from one end. The noise looks the same in both directions.
class Walk {
 public:
  Walk(const Signal& signal, const Model& model, Index first, Index direction)
      : signal_(signal), model_(model), last_(first), direction_(direction) {
    const double wave = model.wave_variance(), shared = -wave * signal.spread(first);
    const double level = model.scatter / signal.weight(first) - shared * signal.spread(first);
    filter_ = {{signal.values[first], 0}, {{level, shared}, {shared, wave}}, 0};
  }

  const Filter& through(Index point) {
    Filter filter = filter_;
    if (model_.is_independent() && std::abs(point - last_) > 1) {  // Their mean says all that the points do.
      const Average all = direction_ > 0 ? signal_.average(last_ + 1, point + 1) : signal_.average(point, last_);
      filter.observe(all.mean, 1, model_.scatter / all.weight);
      filter.squares += all.squares / model_.scatter, last_ = point;
    }
    while (last_ != point) {
      last_ += direction_;
      filter.advance(model_, signal_.spread(last_));
      filter.observe(signal_.values[last_], signal_.spread(last_), model_.scatter / signal_.weight(last_));
    }
    return filter_ = filter;
  }

 private:
  const Signal signal_;
  const Model model_;
  Filter filter_;
  Index last_, direction_;
};

struct Meeting {
  double squares, jump, jump_variance;
};

// Joins the filters on the two sides of a change. They share the wave, and each has counted its prior.
inline Meeting meet(Filter left, const Filter& right, const Model& model, double spread) {
  left.advance(model, spread);
  const Matrix &a = left.covariance, &b = right.covariance;
  const double jump = right.mean.level - left.mean.level, jump_variance = a.level.level + b.level.level;
  if (!model.wave) return {left.squares + right.squares, jump, jump_variance};
  const double of_left = 1 / a.wave.wave, of_right = 1 / b.wave.wave;
  const double of_prior = std::min(of_right, 1 / model.wave_variance());
  const double doubt = 1 / (of_left + of_right - of_prior);
  const double wave = (of_left * left.mean.wave + of_right * right.mean.wave) * doubt;
  const double from_left = wave - left.mean.wave, from_right = wave - right.mean.wave;
  const double left_slope = a.level.wave * of_left, right_slope = b.level.wave * of_right;
  return {left.squares + right.squares + of_left * from_left * from_left + of_right * from_right * from_right -
              of_prior * wave * wave,
          jump + right_slope * from_right - left_slope * from_left,
          std::max(jump_variance - left_slope * a.level.wave - right_slope * b.level.wave, 1e-12 * jump_variance) +
              (right_slope - left_slope) * (right_slope - left_slope) * doubt};
}

struct Placement {
  Index at, low, high;  // the change, and its 95% interval
  double jump, standard_error;
};

class Placer {
 public:
  // No change comes nearer than `shortest` to the next. Unless `may_move`, changes are only assessed.
  Placer(const Signal& signal, Index shortest, bool may_move) : signal_(signal), shortest_(shortest), may_move_(may_move) {}

  Placement place(const Model& model, Index start, Index at, Index end) {
    const Index reach = reach_of(model, start, at, end);
    first_ = std::min(at, std::max(start + shortest_, at - reach));
    trace(model, start, at, std::max(at, std::min(end - shortest_, at + reach)), end);
    // A change that barely stands out looks sharper than it is, since it was picked for its looks.
    const Meeting& proposed = meetings_[at - first_];
    // Under wander it also had a part in fitting the model, which doubles the doubt and more.
    const double square = proposed.jump * proposed.jump, doubt = model.is_independent() ? 8 : 24;
    // And where one side is noisier than the model says, as among ties, its noise sets the doubt.
    weigh(square / (square + doubt * proposed.jump_variance) / std::max(1.0, noisier_side_ - 0.2));
    // A change outside the middle half of its distribution moves to the median, which misses by less.
    if (may_move_ && (at < quantile(0.25) || at > quantile(0.75))) at = quantile(0.5);
    const Meeting& chosen = meetings_[at - first_];
    return {at, std::min(at, quantile(0.025)), std::max(at, quantile(0.975)), chosen.jump, std::sqrt(chosen.jump_variance)};
  }

 private:
  // Farther than this, the likelihood is negligible.
  Index reach_of(const Model& model, Index start, Index at, Index end) const {
    constexpr double kFarthest = 1 << 19;
    const Average left = signal_.average(start, at), right = signal_.average(at, end);
    const double jump = right.mean - left.mean, length = end - start;
    const double lightest = std::min(left.weight / (at - start), right.weight / (end - at));
    const double wander = model.wave / (1 - model.memory) / (1 - model.memory) + model.drift * length * length;
    const double variance = model.scatter / lightest + wander * signal_.spread(at) * signal_.spread(at);
    return std::min(kFarthest, 12 + 80 * variance / (jump * jump));
  }

  // The mean squared innovation, drawn toward 1 as if by ten more points.
  static double misfit(const Filter& filter, Index length) { return (filter.squares + 10) / (length + 9); }

  void trace(const Model& model, Index start, Index proposed, Index last, Index end) {
    rights_.resize(last - first_ + 1), meetings_.resize(last - first_ + 1);
    Walk backward(signal_, model, end - 1, -1), forward(signal_, model, start, 1);
    for (Index at = last; at >= first_; --at) rights_[at - first_] = backward.through(at);
    for (Index at = first_; at <= last; ++at) {
      const Filter &left = forward.through(at - 1), &right = rights_[at - first_];
      meetings_[at - first_] = meet(left, right, model, signal_.spread(at));
      if (at == proposed) noisier_side_ = std::max(misfit(left, at - start), misfit(right, end - at));
    }
  }

  // Accumulates each position's likelihood, to the power `trust`, times its odds.
  void weigh(double trust) {
    double least = HUGE_VAL, total = 0;
    for (const Meeting& meeting : meetings_) least = std::min(least, meeting.squares);
    cumulative_.clear();
    for (const Meeting& meeting : meetings_) {
      const double exponent = trust * (least - meeting.squares) / 2;
      const double odds = signal_.odds_of_change(first_ + cumulative_.size());
      cumulative_.push_back(total += exponent > -20 ? odds * std::exp(exponent) : 0);
    }
  }

  Index quantile(double share) const {
    const auto found = std::lower_bound(cumulative_.begin(), cumulative_.end() - 1, share * cumulative_.back());
    return first_ + (found - cumulative_.begin());
  }

  const Signal signal_;
  const Index shortest_;
  const bool may_move_;
  Index first_ = 0;
  double noisier_side_ = 1;
  std::vector<Filter> rights_;
  std::vector<Meeting> meetings_;
  std::vector<double> cumulative_;
};

}  // namespace minpen::wander
