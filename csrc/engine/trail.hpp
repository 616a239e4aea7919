// Back-pointers. Only candidates that win somewhere get a record, so there is no table of
// positions by lanes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include "stretch.hpp"

namespace minpen::engine {

// A candidate's position and record, packed in the bits of a normal double, so that labels travel
// in vectors beside the costs and the largest label has the latest position.
namespace label {

constexpr int kRecordBits = 31;
constexpr std::uint64_t kMarker = std::uint64_t{1} << 61;
constexpr Index kMaxPosition = (Index{1} << 30) - 1;

inline std::uint64_t bits(double label) {
  std::uint64_t bits;
  std::memcpy(&bits, &label, sizeof bits);
  return bits;
}

inline double make(Index position, Index record) {
  const std::uint64_t bits = kMarker | position << kRecordBits | record;
  double label;
  std::memcpy(&label, &bits, sizeof label);
  return label;
}

inline Index position(double label) { return bits(label) >> kRecordBits & kMaxPosition; }
inline Vec positions(Vec labels) {
  // An integer in the low bits of 2^52 is exactly its excess over 2^52.
  const Vec base = splat(0x1p52);
  return Vec(Mask(base) | (Mask(labels) >> kRecordBits & kMaxPosition)) - base;
}
inline std::int32_t record(double label) { return bits(label) & ((std::uint64_t{1} << kRecordBits) - 1); }

}  // namespace label

struct Record {
  std::int32_t position;
  std::int32_t previous[kWidth];  // lane by lane, the record of the change before
};

// The best cost of each lane, and the way back to its segmentation.
struct Solution {
  std::vector<double> costs;                // penalties included; infinite where a lane is impossible
  std::vector<std::int32_t> last;           // each lane's last record
  std::vector<std::deque<Record>> records;  // one list per vector of lanes
  int lane_step = 0;                        // 1 if the change before lies in the lane below

  // The starts of the segments of a lane whose cost is finite.
  std::vector<Index> starts(Index lane) const {
    std::vector<Index> found;
    for (std::int32_t at = last[lane]; found.empty() || found.back() > 0; lane -= lane_step) {
      const Record& record = records[lane / kWidth][at];
      found.push_back(record.position);
      at = record.previous[lane % kWidth];
    }
    std::reverse(found.begin(), found.end());
    return found;
  }
};

}  // namespace minpen::engine
