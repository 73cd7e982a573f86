sope_library(sope_cloud
  SOURCES axes.cc cloud.cc facets.cc level.cc occupancy.cc outer_walls.cc precision.cc premises.cc
          recognition.cc reflection.cc sample.cc scale.cc scale_odds.cc sketch.cc stance.cc up.cc
  PUBLIC sope_core
  PRIVATE sope_kernels)
