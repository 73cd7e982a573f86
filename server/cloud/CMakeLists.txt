sope_library(sope_cloud
  SOURCES occupancy.cc
  PUBLIC sope_core)
