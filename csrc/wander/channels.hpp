// Several channels that change together. Each has its own model, and their sums of squares add up.
#pragma once

#include <algorithm>
#include <vector>

#include "stretch.hpp"

namespace minpen::wander {

// The channels lie one after the other in the signal, each `length` points long.
struct Models {
  const Model* first;
  Index stride, count, length;

  const Model& operator[](Index channel) const { return first[channel * stride]; }
};

using Stretches = std::vector<Stretch>;

struct Segments {
  double squares;
  std::vector<Segment> each;
};

inline Stretches summarise(const Signal& signal, const Models& models, Index start, Index end, LogProduct& precisions) {
  Stretches all(models.count);
  for (Index c = 0; c < models.count; ++c)
    all[c] = summarise(signal, models[c], c * models.length + start, c * models.length + end, precisions);
  return all;
}

inline Stretches join(const Stretches& first, const Stretches& second) {
  Stretches all(first.size());
  for (size_t c = 0; c < all.size(); ++c) all[c] = join(first[c], second[c]);
  return all;
}

inline Segments fit(const Segments& before, const Stretches& stretches) {
  Segments all{0, std::vector<Segment>(stretches.size())};
  for (size_t c = 0; c < stretches.size(); ++c) all.squares += (all.each[c] = fit(before.each[c], stretches[c])).squares;
  return all;
}

inline Segments opening(const Models& models) {
  Segments all{0, std::vector<Segment>(models.count)};
  for (Index c = 0; c < models.count; ++c) all.each[c] = opening(models[c]);
  return all;
}

// In the channel that wanders most, since a false change can come from any.
inline double worth_of_a_point(const Models& models, const Stretches& stretches) {
  double least = HUGE_VAL;
  for (Index c = 0; c < models.count; ++c) least = std::min(least, worth_of_a_point(models[c], stretches[c]));
  return least;
}

}  // namespace minpen::wander
