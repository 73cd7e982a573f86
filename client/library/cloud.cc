#include "sope/cloud.h"

#include <bit>

namespace sope {
namespace {

template <typename T>
v1::PointCloud Pack(absl::Span<const std::array<T, 3>> points, v1::PointField::Datatype type) {
  v1::PointCloud cloud;
  for (const char* name : {"x", "y", "z"}) {
    v1::PointField& field = *cloud.add_fields();
    field.set_name(name);
    field.set_offset(cloud.point_step());
    field.set_datatype(type);
    cloud.set_point_step(cloud.point_step() + sizeof(T));
  }
  cloud.set_is_bigendian(std::endian::native == std::endian::big);
  cloud.mutable_data()->assign(reinterpret_cast<const char*>(points.data()),
                               points.size() * cloud.point_step());
  return cloud;
}

}  // namespace

v1::PointCloud MakeCloud(absl::Span<const std::array<float, 3>> points) {
  return Pack(points, v1::PointField::DATATYPE_FLOAT32);
}

v1::PointCloud MakeCloud(absl::Span<const std::array<double, 3>> points) {
  return Pack(points, v1::PointField::DATATYPE_FLOAT64);
}

}  // namespace sope
