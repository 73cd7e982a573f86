// The readers against files that another program wrote, and against what it reads from them.
#include <gtest/gtest.h>
#include <open3d/io/PointCloudIO.h>

#include "io/scan.h"
#include "tests/io/temp_folder.h"

namespace sope {
namespace {

using open3d::geometry::PointCloud;

void ExpectSameCloud(const std::string& path) {
  SCOPED_TRACE(path);
  PointCloud theirs;
  ASSERT_TRUE(open3d::io::ReadPointCloud(path, theirs));
  const Scan scan = ReadScan(path).value();
  const PointView ours = ViewPoints(scan.layout, scan.data).value();
  ASSERT_EQ(ours.count, std::ssize(theirs.points_));
  ASSERT_TRUE(theirs.HasColors());
  for (int64_t i = 0; i < ours.count; ++i) {
    for (int c = 0; c < 3; ++c) {
      ASSERT_FLOAT_EQ(ours.Position(i)[c], theirs.points_[i][c]);
      ASSERT_NEAR(ours.Color(i)[c], theirs.colors_[i][c] * 255, 1e-3);
    }
  }
}

TEST(Open3d, ReadsWhatWeReadInEveryEncodingThatItWrites) {
  PointCloud cloud;
  for (int i = 0; i < 989; ++i) {
    cloud.points_.emplace_back(Eigen::Vector3d::Random() * 30);
    cloud.normals_.emplace_back(Eigen::Vector3d::Random());
    cloud.colors_.emplace_back(Eigen::Vector3d::Random().cwiseAbs());
  }
  const TempFolder folder;
  for (const std::string name :
       {"ascii.ply", "binary.ply", "ascii.pcd", "binary.pcd", "compressed.pcd"}) {
    ASSERT_TRUE(open3d::io::WritePointCloud(
        folder / name, cloud, {name.starts_with("ascii"), name.starts_with("compressed")}));
    ExpectSameCloud(folder / name);
  }
}

}  // namespace
}  // namespace sope
