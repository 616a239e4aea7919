// Where a change lies between its two neighbours, and how far it stands out.
#pragma once

#include <algorithm>
#include <vector>

#include "channels.hpp"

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
  double jump, standard_error;  // of the last channel
  double score;                 // the sum of the channels' squared jumps, in standard errors
};

class Placer {
 public:
  // No change comes nearer than `shortest` to the next. Unless `may_move`, changes are only assessed.
  // Channels whose noise is correlated repeat each other's evidence, as many times as `redundancy`.
  Placer(const Signal& signal, Index shortest, bool may_move, double redundancy)
      : signal_(signal), shortest_(shortest), may_move_(may_move), redundancy_(redundancy) {}

  Placement place(const Models& models, Index start, Index at, Index end) {
    // Farther than this, the likelihood is negligible.
    constexpr double kFarthest = 1 << 19;
    double sharpness = 0;
    for (Index c = 0, offset = 0; c < models.count; ++c, offset += models.length)
      sharpness += squared_jump(models[c], offset + start, offset + at, offset + end);
    const Index reach = std::min(kFarthest, 12 + 80 * redundancy_ / sharpness);
    first_ = std::min(at, std::max(start + shortest_, at - reach));
    totals_.assign(std::max(at, std::min(end - shortest_, at + reach)) - first_ + 1, {});
    double noisier_side = 0, doubt = 2 * (models.count - redundancy_);
    for (Index c = 0; c < models.count; ++c) {
      noisier_side += trace(models[c], c * models.length, start, at, end) / models.count;
      // A change that barely stands out looks sharper than it is, since it was picked for its looks.
      // Under wander it also had a part in fitting the model, which doubles the doubt and more.
      doubt += (models[c].is_independent() ? 8 : 24) * redundancy_ / models.count;
    }
    // And where one side is noisier than the model says, as among ties, its noise sets the doubt.
    const double score = totals_[at - first_].score;
    weigh(score / (score + doubt) / std::max(1.0, noisier_side - 0.2) / redundancy_);
    // A change outside the middle half of its distribution moves to the median, which misses by less.
    if (may_move_ && (at < quantile(0.25) || at > quantile(0.75))) at = quantile(0.5);
    const Total& chosen = totals_[at - first_];
    return {at,          std::min(at, quantile(0.025)),   std::max(at, quantile(0.975)),
            chosen.jump, std::sqrt(chosen.jump_variance), chosen.score};
  }

 private:
  // The meetings of all channels at one position.
  struct Total {
    double squares, score, jump, jump_variance;
  };

  // Over the variance of one point.
  double squared_jump(const Model& model, Index start, Index at, Index end) const {
    const Average left = signal_.average(start, at), right = signal_.average(at, end);
    const double jump = right.mean - left.mean, length = end - start;
    const double lightest = std::min(left.weight / (at - start), right.weight / (end - at));
    const double wander = model.wave / (1 - model.memory) / (1 - model.memory) + model.drift * length * length;
    return jump * jump / (model.scatter / lightest + wander * signal_.spread(at) * signal_.spread(at));
  }

  // The mean squared innovation, drawn toward 1 as if by ten more points.
  static double misfit(const Filter& filter, Index length) { return (filter.squares + 10) / (length + 9); }

  // Adds the channel that begins at `offset` to the totals, and returns the misfit of its noisier side.
  double trace(const Model& model, Index offset, Index start, Index proposed, Index end) {
    const Index count = totals_.size(), first = offset + first_;
    rights_.resize(count);
    Walk backward(signal_, model, offset + end - 1, -1), forward(signal_, model, offset + start, 1);
    for (Index k = count - 1; k >= 0; --k) rights_[k] = backward.through(first + k);
    double noisier_side = 1;
    for (Index k = 0; k < count; ++k) {
      const Filter &left = forward.through(first + k - 1), &right = rights_[k];
      const auto [squares, jump, variance] = meet(left, right, model, signal_.spread(first + k));
      totals_[k] = {totals_[k].squares + squares, totals_[k].score + jump * jump / variance, jump, variance};
      if (first_ + k == proposed) noisier_side = std::max(misfit(left, proposed - start), misfit(right, end - proposed));
    }
    return noisier_side;
  }

  // Accumulates each position's likelihood, to the power `trust`, times its odds.
  void weigh(double trust) {
    double least = HUGE_VAL, total = 0;
    for (const Total& meeting : totals_) least = std::min(least, meeting.squares);
    cumulative_.clear();
    for (const Total& meeting : totals_) {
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
  const double redundancy_;
  Index first_ = 0;
  std::vector<Filter> rights_;
  std::vector<Total> totals_;
  std::vector<double> cumulative_;
};

}  // namespace minpen::wander
