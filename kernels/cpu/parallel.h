#pragma once

#include "absl/functional/function_ref.h"

namespace sope::cpu {

// Calls body(first, last) on ranges that cover [0, count), each of at most `grain`, on every core
// that the process may use. Any thread may call it; callers share the same workers.
void ParallelFor(int count, int grain, absl::FunctionRef<void(int first, int last)> body);

int CountThreads();

}  // namespace sope::cpu
