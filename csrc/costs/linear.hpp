// A straight line per segment and channel: the weighted residual sum of squares against position.
// Parameters: the points' increasing positions, or none for 0, 1, 2, ...
//
// The usual Syy - Sxy^2 / Sxx cancels on a steep trend. Here a segment keeps its slope, and its cost
// only ever gains squares of departures from its line.
#pragma once

#include "costs/moments.hpp"

namespace minpen::dynamic {

class Linear : public CostDefaults {
 public:
  static constexpr bool kJoins = true;

  explicit Linear(const CostInput& input)
      : input_(input),
        n_bundles_(input.n_weight_columns > 1 ? input.n_channels : 1),
        bundle_width_(input.n_channels / n_bundles_),
        bundle_size_(kPerBundle + kPerChannel * bundle_width_) {
    require(input.n_parameters == 0 || input.n_parameters == input.n_points,
            "The linear cost needs one position per point, or none.");
  }

  Index n_statistics() const { return n_bundles_ * bundle_size_; }

  template <int N>
  void extend(Vec* statistics, const Index*, Index first, Vec* costs) const {
    clear<N>(costs);
    for (Index bundle = 0; bundle < n_bundles_; ++bundle) {
      Index observed = first;
      while (observed < first + N - 1 && input_.weight(observed, bundle) == 0) ++observed;
      add_points<N>(statistics, bundle, observed, [=](int j) { return first + j; }, costs);
    }
  }

  void add(Vec* statistics, Spaced points) const {
    Vec cost{};
    for (Index bundle = 0; bundle < n_bundles_; ++bundle)
      add_points<1>(statistics, bundle, points, [=](int) { return points; }, &cost);
  }

  // First the two lines become parallel, and then they become one.
  void join(Vec* own, const Vec* other) const {
    for (Index bundle = 0; bundle < n_bundles_; ++bundle, own += bundle_size_, other += bundle_size_) {
      const Mask empty = own[kWeight] == 0;
      const Update update = add_weight(own[kWeight], other[kWeight]);
      const Update slopes = add_weight(own[kSpread], other[kSpread]);
      const Step step(update, join_means(own + kOrigin, other + kOrigin, empty, update.share), own[kSpread]);
      Vec bends{}, distances{};
      for (Index k = kPerBundle; k < bundle_size_; k += kPerChannel) {
        const Vec bend = other[k + kSlope] - own[k + kSlope];
        own[k + kSlope] += slopes.share * bend;
        bends += bend * bend;
        distances += step.tilt(own[k + kSlope], join_means(own + k, other + k, empty, update.share));
      }
      own[kCost] += other[kCost] + slopes.gain * bends + step.gain * distances;
    }
  }

  void scale(Vec* own, Vec factor) const {
    for (Index bundle = 0; bundle < n_bundles_; ++bundle, own += bundle_size_)
      own[kWeight] *= factor, own[kSpread] *= factor, own[kCost] *= factor;
  }

  Vec evaluate(const Vec* own) const {
    Vec cost{};
    for (Index bundle = 0; bundle < n_bundles_; ++bundle) cost += own[bundle * bundle_size_ + kCost];
    return cost;
  }

 private:
  // A bundle is the channels that share their weights: all of them, or one. Its statistics are followed
  // by its channels'. Origin, centre and spread are the positions' anchor, mean and sum of squares.
  enum { kWeight, kOrigin, kCentre, kSpread, kCost, kPerBundle };
  enum { kAnchor, kMean, kSlope, kPerChannel };

  // How a line changes when it takes in weight that lies `run` from its centre.
  struct Step {
    Vec run, share;
    Vec turn;  // The slope moves by turn * residual.
    Vec gain;  // The cost grows by gain * residual^2.

    Step() = default;
    Step(const Update& update, Vec run, Vec& spread) : run(run), share(update.share) {
      const Vec before = spread, lever = update.gain * run;
      spread += lever * run;
      const Vec inverse = reciprocal(spread);
      turn = lever * inverse;
      gain = update.gain * (before * inverse);
    }

    // Returns the squared residual.
    Vec tilt(Vec& slope, Vec rise) const {
      const Vec residual = rise - slope * run;
      slope += turn * residual;
      return residual * residual;
    }
  };

  // Takes in point(0) ... point(N - 1), and adds the cost after each to `costs`. An empty segment is
  // anchored at `observed`, the first of them that has weight.
  template <int N, class Point, class PointAt>
  void add_points(Vec* statistics, Index bundle, Point observed, PointAt point, Vec* costs) const {
    Vec* own = statistics + bundle * bundle_size_;
    const Mask empty = own[kWeight] == 0;
    const Vec origin = empty ? position(observed) - Vec{} : own[kOrigin];
    Vec weight = own[kWeight], centre = own[kCentre], spread = own[kSpread];
    Step steps[N];
    for (int j = 0; j < N; ++j) {
      const Update update = add_weight(weight, input_.weight(point(j), bundle));
      steps[j] = Step(update, add_value(origin, centre, position(point(j)), update.share), spread);
    }
    own[kWeight] = weight, own[kOrigin] = origin, own[kCentre] = centre, own[kSpread] = spread;

    Vec distances[N];
    clear<N>(distances);
    for (Index k = 0; k < bundle_width_; ++k) {
      Vec* line = own + kPerBundle + kPerChannel * k;
      const Vec anchor = empty ? input_.value(observed, bundle + k) - Vec{} : line[kAnchor];
      Vec mean = line[kMean], slope = line[kSlope];
      for (int j = 0; j < N; ++j) {
        const Vec rise = add_value(anchor, mean, input_.value(point(j), bundle + k), steps[j].share);
        distances[j] += steps[j].tilt(slope, rise);
      }
      line[kAnchor] = anchor, line[kMean] = mean, line[kSlope] = slope;
    }
    Vec cost = own[kCost];
    for (int j = 0; j < N; ++j) costs[j] += cost += steps[j].gain * distances[j];
    own[kCost] = cost;
  }

  double position(Index point) const { return input_.n_parameters ? input_.parameters[point] : double(point); }

  Vec position(Spaced points) const {
    if (input_.n_parameters) return points.gather(input_.parameters, 1);
    return double(points.first) + double(points.step) * element_numbers();
  }

  CostInput input_;
  Index n_bundles_, bundle_width_, bundle_size_;
};

}  // namespace minpen::dynamic
