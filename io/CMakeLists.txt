find_package(liblzf CONFIG REQUIRED)

sope_library(sope_io
  SOURCES file.cc pack.cc pcd.cc ply.cc scan.cc table.cc
  PUBLIC sope_core
  PRIVATE liblzf::liblzf)
