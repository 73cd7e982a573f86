sope_library(sope_cloud
  SOURCES cloud.cc occupancy.cc
  PUBLIC sope_core)
