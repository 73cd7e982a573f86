sope_test(kernels_test SOURCES cloud_test.cc DEPS sope_core sope_kernels)

if(Open3D_FOUND)
  sope_test(clean_up_test SOURCES open3d_test.cc DEPS sope_io sope_layers Open3D::Open3D)
endif()

if(SOPE_CUDA AND NOT SOPE_SANITIZER)  # Sanitizers lose track of its fibers.
  add_subdirectory(simulated_gpu)
endif()
