// What a test can change about the simulated GPU.
#pragma once

namespace sope::simulated {

inline bool overlaps_kernels = true;  // If not, each waits for the one before it to end.
inline bool forgets_bias = false;     // A fault: cuBLASLt's products leave it out.

}  // namespace sope::simulated
