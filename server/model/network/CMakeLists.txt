sope_library(sope_layers
  SOURCES check_inputs.cc cloud_limits.cc cpu_ops.cc positions.cc test_room.cc weights.cc
  PUBLIC sope_checkpoint sope_core sope_kernels absl::str_format absl::time)

# LibTorch is the yardstick for the kernels, and only its CPU half is used. TorchConfig.cmake would
# link all of it, and a wheel's would also demand the CUDA toolkit that it was built with.
if(SOPE_CUDA OR SOPE_TESTS)
  find_path(TORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
  find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
  find_library(C10_LIBRARY c10 REQUIRED)
  sope_library(sope_aten_ops
    SOURCES aten_ops.cc
    PUBLIC sope_layers "${TORCH_CPU_LIBRARY}" "${C10_LIBRARY}")
  target_include_directories(sope_aten_ops SYSTEM PUBLIC "${TORCH_INCLUDE_DIR}")
endif()

sope_library(sope_network SOURCES cpu_network.cc network.cc PUBLIC sope_layers PRIVATE absl::log)
if(SOPE_CUDA)
  sope_library(sope_cuda_ops SOURCES cuda_ops.cc PUBLIC sope_layers sope_cuda_kernels)
  target_sources(sope_network PRIVATE gpu_network.cc)
  target_link_libraries(sope_network PRIVATE sope_aten_ops sope_cuda_ops)
else()
  target_sources(sope_network PRIVATE no_gpu.cc)
endif()
