sope_library(sope_core
  SOURCES packed_cloud.cc
  PUBLIC Eigen3::Eigen absl::statusor absl::strings)
