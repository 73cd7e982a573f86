#pragma once

// Marks code that is written once and runs on both the CPU and the GPU.
#ifdef __CUDACC__
#define SOPE_HOST_DEVICE __host__ __device__
#else
#define SOPE_HOST_DEVICE
#endif
