find_package(liblzf CONFIG REQUIRED)

sope_test(io_test SOURCES file_test.cc scan_test.cc DEPS sope_io liblzf::liblzf)
if(Open3D_FOUND)
  sope_test(io_open3d_test SOURCES open3d_test.cc DEPS sope_io Open3D::Open3D)
endif()
