// An elevation: which parts of an upright plane hold points, as seen from the front.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace sope {

// A coarse bitmap, so that its area does not depend on how densely the plane was scanned.
class Elevation {
 public:
  static constexpr double kCellM = 0.1;
  using Column = uint64_t;  // A bit for each cell, from the floor up. The last stands for the rest.

  explicit Elevation(double length) : columns_(static_cast<size_t>(length / kCellM) + 1) {}

  static Column CellAt(double z) {
    return Column{1} << std::clamp(static_cast<int>(z / kCellM), 0, 63);
  }
  static Column Between(double low, double high) {
    return CellAt(std::max(low, high)) - CellAt(low);
  }
  static double HeightOf(Column cells) { return std::popcount(cells) * kCellM; }

  // `x` is along the plane, from 0 to its length.
  void Add(double x, double z) { columns_[Index(x)] |= CellAt(z); }
  [[nodiscard]] Column At(double x) const { return columns_[Index(x)]; }

  [[nodiscard]] double AreaM2() const { return SharedAreaM2(*this); }
  // `other` has the same length.
  [[nodiscard]] double SharedAreaM2(const Elevation& other) const {
    double area = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
      area += HeightOf(columns_[i] & other.columns_[i]) * kCellM;
    }
    return area;
  }

 private:
  [[nodiscard]] size_t Index(double x) const {
    return std::min(static_cast<size_t>(std::max(x, 0.0) / kCellM), columns_.size() - 1);
  }

  std::vector<Column> columns_;
};

}  // namespace sope
