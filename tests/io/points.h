#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "io/scan.h"
#include "tests/io/temp_folder.h"

namespace sope {

using Point = std::array<double, 6>;  // x, y, z, red, green, blue.

inline std::vector<Point> PointsOf(const absl::StatusOr<Scan>& scan) {
  EXPECT_EQ(scan.status(), absl::OkStatus());
  if (!scan.ok()) return {};
  const PointView view = ViewPoints(scan->layout, scan->data).value();
  std::vector<Point> points;
  for (int64_t i = 0; i < view.count; ++i) {
    const auto [x, y, z] = view.Position(i);
    const auto [r, g, b] = view.Color(i);
    points.push_back({x, y, z, r, g, b});
  }
  return points;
}

// Floats hold their coordinates exactly.
inline std::vector<Point> RandomPoints(std::mt19937& random, int count) {
  std::vector<Point> points(count);
  for (Point& p : points) {
    for (int i = 0; i < 3; ++i) p[i] = std::normal_distribution<float>(0, 100)(random);
    for (int i = 3; i < 6; ++i) p[i] = random() % 256;
  }
  return points;
}

inline absl::StatusOr<Scan> ReadAs(std::string_view name, std::string_view file) {
  return ReadStoredScan(TempFolder().Write(name, file));
}

inline std::string ErrorOf(const absl::StatusOr<Scan>& scan) {
  EXPECT_EQ(scan.status().code(), absl::StatusCode::kInvalidArgument) << scan.status();
  return std::string(scan.status().message());
}

// Two properties of every format that knows its own length, each over seeded trials.
inline void ExpectCutsAndDamageAreHandled(std::string_view name, const std::string& whole) {
  constexpr int kTrials = 40;
  const std::vector<Point> points = PointsOf(ReadAs(name, whole));
  std::mt19937 random(whole.size());
  for (int trial = 0; trial < kTrials; ++trial) {
    const size_t size = trial < 4 ? whole.size() - 1 - trial : random() % whole.size();
    EXPECT_FALSE(ReadAs(name, whole.substr(0, size)).ok()) << size << " of " << whole.size();

    std::string damaged = whole;
    const size_t at =
        random() % (trial % 2 == 0 ? std::min<size_t>(whole.size(), 400) : whole.size());
    damaged[at] = static_cast<char>(random());
    const absl::StatusOr<Scan> scan = ReadAs(name, damaged);
    if (scan.ok()) {
      EXPECT_LE(PointsOf(scan).size(), 2 * points.size()) << "byte " << at;
    } else {
      EXPECT_EQ(scan.status().code(), absl::StatusCode::kInvalidArgument) << "byte " << at;
    }
  }
}

}  // namespace sope
