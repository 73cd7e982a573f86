#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

namespace sope {

// Euclidean cluster extraction: points that are within `link_m` of each other are in one cluster.
std::vector<std::vector<Eigen::Vector3f>> ExtractClusters(std::span<const Eigen::Vector3f> points,
                                                          float link_m);

}  // namespace sope
