// The default method's noise: value = level + spread * wave + scatter.
//
// The scatter is independent, the wave is autoregressive, and the level drifts as a random walk. At a change the
// level is free. The state of a Kalman filter is therefore the pair (level, wave).
#pragma once

#include <cmath>
#include <cstddef>

namespace minpen::wander {

using Index = std::ptrdiff_t;

struct Model {
  double scatter, wave, drift;  // the variance that each adds per point, at weight 1
  double memory;                // the share of the wave that is left one point later

  bool is_independent() const { return !wave && !drift; }
  double wave_variance() const { return wave / (1 - memory * memory); }
};

struct Average {
  double mean, weight, squares;
};

struct Signal {
  const double* values;
  const double* weights;  // divide the scatter's variance; null for ones
  const double* spreads;  // multiply the wave, and the drift's steps; null for ones
  const double* odds;     // of a change just before each point, against the usual; null for ones

  double weight(Index i) const { return weights ? weights[i] : 1; }
  double spread(Index i) const { return spreads ? spreads[i] : 1; }
  double odds_of_change(Index i) const { return odds ? odds[i] : 1; }

  Average average(Index start, Index end) const {
    double sum = 0, total = 0, squares = 0;
    for (Index i = start; i < end; ++i) sum += weight(i) * (values[i] - values[start]), total += weight(i);
    const double mean = values[start] + sum / total;
    for (Index i = start; i < end; ++i) squares += weight(i) * (values[i] - mean) * (values[i] - mean);
    return {mean, total, squares};
  }
};

struct State {
  double level, wave;
};

inline State operator+(State a, State b) { return {a.level + b.level, a.wave + b.wave}; }
inline State operator-(State a, State b) { return {a.level - b.level, a.wave - b.wave}; }
inline State operator*(State a, double factor) { return {a.level * factor, a.wave * factor}; }
inline double dot(State a, State b) { return a.level * b.level + a.wave * b.wave; }

// A 2 by 2 matrix, by rows.
struct Matrix {
  State level, wave;

  Matrix transposed() const { return {{level.level, wave.level}, {level.wave, wave.wave}}; }
  double determinant() const { return level.level * wave.wave - level.wave * wave.level; }
  Matrix inverse() const {
    const double scale = 1 / determinant();
    return {State{wave.wave, -level.wave} * scale, State{-wave.level, level.level} * scale};
  }
};

constexpr Matrix kIdentity{{1, 0}, {0, 1}};

inline State operator*(const Matrix& m, State x) { return {dot(m.level, x), dot(m.wave, x)}; }
inline State operator*(State x, const Matrix& m) { return m.level * x.level + m.wave * x.wave; }
inline Matrix operator*(const Matrix& a, const Matrix& b) { return {a.level * b, a.wave * b}; }
inline Matrix operator+(const Matrix& a, const Matrix& b) { return {a.level + b.level, a.wave + b.wave}; }
inline Matrix outer(State a, State b) { return {b * a.level, b * a.wave}; }

// What one point told a filter.
struct Innovation {
  double error, precision;
  State gain;
};

struct Filter {
  State mean;
  Matrix covariance;
  double squares;  // of the standardised innovations so far

  void advance(const Model& model, double spread) {
    mean.wave *= model.memory;
    covariance.level.level += model.drift * spread * spread;
    covariance.wave.level = covariance.level.wave *= model.memory;
    covariance.wave.wave = model.memory * model.memory * covariance.wave.wave + model.wave;
  }

  Innovation observe(double value, double spread, double scatter) {
    const State view{1, spread}, shared = covariance * view;
    const double precision = 1 / (dot(view, shared) + scatter), error = value - dot(view, mean);
    const State gain = shared * precision;
    mean = mean + gain * error, squares += error * error * precision;
    // The usual subtraction would cancel when a heavy point follows light ones.
    const double determinant = covariance.determinant();
    const double mixed = (covariance.level.wave * scatter - spread * determinant) * precision;
    covariance = {{(covariance.level.level * scatter + spread * spread * determinant) * precision, mixed},
                  {mixed, (covariance.wave.wave * scatter + determinant) * precision}};
    return {error, precision, gain};
  }
};

}  // namespace minpen::wander
