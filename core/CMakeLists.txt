sope_library(sope_core
  SOURCES packed_cloud.cc script.cc
  PUBLIC Eigen3::Eigen absl::statusor absl::strings absl::str_format)
