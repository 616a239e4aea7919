// A stretch without a change, as a function of the state before it. Two stretches join in constant time:
// Särkkä and García-Fernández, "Temporal parallelization of Bayesian smoothers" (2021).
#pragma once

#include <initializer_list>

#include "model.hpp"

namespace minpen::wander {

// Let x be the state before the stretch, with its level measured from `anchor`. Then the stretch's generalised
// sum of squares is end.squares - 2 pull.x + x'(information)x, and its last state has mean carry x + end.mean.
struct Stretch {
  double anchor, weight;
  Matrix carry, information;
  State pull;
  Filter end;
};

// The log of a product of many factors, at the price of few logs.
class LogProduct {
 public:
  void times(double factor) {
    product_ *= factor;
    if (product_ < 1e-150 || product_ > 1e150) log_ += std::log(product_), product_ = 1;
  }
  double value() const { return log_ + std::log(product_); }

 private:
  double product_ = 1, log_ = 0;
};

// `precisions` collects the determinant of the stretch's inverse covariance, given the state before it.
inline Stretch summarise(const Signal& signal, const Model& model, Index start, Index end, LogProduct& precisions) {
  if (model.is_independent()) {  // Plain sums then give the same, several times sooner.
    const Average all = signal.average(start, end);
    for (Index i = start; i < end; ++i) precisions.times(signal.weight(i) / model.scatter);
    const Filter last{{all.mean, 0}, {}, all.squares / model.scatter};
    return {all.mean, all.weight, {{1, 0}, {}}, {{all.weight / model.scatter, 0}, {}}, {}, last};
  }
  Stretch s{signal.values[start], 0, kIdentity, {}, {}, {{signal.values[start], 0}, {}, 0}};
  for (Index i = start; i < end; ++i) {
    const double spread = signal.spread(i);
    s.end.advance(model, spread);
    s.carry.wave = s.carry.wave * model.memory;
    const State seen = s.carry.level + s.carry.wave * spread;
    const Innovation step = s.end.observe(signal.values[i], spread, model.scatter / signal.weight(i));
    s.information = s.information + outer(seen, seen * step.precision);
    s.pull = s.pull + seen * (step.error * step.precision);
    s.carry = s.carry + outer(step.gain * -1, seen);
    s.weight += signal.weight(i);
    precisions.times(step.precision);
    if (i % 8 == 0)  // What is forgotten must become zero, not a slow subnormal number.
      for (double* x : {&s.carry.level.level, &s.carry.level.wave, &s.carry.wave.level, &s.carry.wave.wave})
        if (std::abs(*x) < 1e-30) *x = 0;
  }
  return s;
}

// How much the doubt about the state between two stretches widens the second.
inline Matrix widening(const Stretch& first, const Stretch& second) {
  return kIdentity + first.end.covariance * second.information;
}

inline Stretch join(const Stretch& first, const Stretch& second) {
  const Matrix damping = widening(first, second).inverse(), information = second.information * damping;
  const Matrix carry = second.carry * damping;
  const State pull = second.pull * damping, between = first.end.mean - State{second.anchor, 0};
  const State shift = first.end.covariance * second.pull, left = pull - information * between;
  return {first.anchor,
          first.weight + second.weight,
          carry * first.carry,
          first.information + first.carry.transposed() * (information * first.carry),
          first.pull + left * first.carry,
          {carry * (between + shift) + second.end.mean,
           carry * first.end.covariance * second.carry.transposed() + second.end.covariance,
           first.end.squares + second.end.squares - dot(pull, shift) - dot(pull + left, between)}};
}

// A stretch as a segment, with its level fitted.
struct Segment {
  double squares, first_level;
  State last;
  double wave_variance;  // at its end
};

inline Segment opening(const Model& model) { return {0, 0, {0, 0}, model.wave_variance()}; }

// In independent points. A step's variance is the unit, so that it does not depend on the scale.
inline double worth_of_a_point(const Model& model, const Stretch& stretch) {
  const double step_variance = model.scatter + model.wave / (1 + model.memory) + model.drift / 2;
  return step_variance * stretch.information.level.level / stretch.weight;
}

inline Segment fit(const Segment& before, const Stretch& s) {
  const double level_variance = 1 / s.information.level.level, coupling = s.information.level.wave * level_variance;
  const double information = s.information.wave.wave - coupling * s.information.level.wave;
  const double pull = s.pull.wave - coupling * s.pull.level;
  const double mean = before.last.wave, variance = before.wave_variance, damping = 1 / (1 + variance * information);
  const double wave = damping * (mean + variance * pull), level = s.pull.level * level_variance - coupling * wave;
  const double through_level = s.carry.wave.level, through_wave = s.carry.wave.wave - through_level * coupling;
  return {s.end.squares - s.pull.level * s.pull.level * level_variance +
              damping * (mean * (information * mean - 2 * pull) - variance * pull * pull),
          s.anchor + level, s.carry * State{level, wave} + s.end.mean,
          through_wave * through_wave * damping * variance + through_level * through_level * level_variance +
              s.end.covariance.wave.wave};
}

}  // namespace minpen::wander
