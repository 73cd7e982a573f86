#pragma once

#include <utility>

#include "absl/status/status.h"

#define SOPE_RETURN_IF_ERROR(expression)                                                \
  do {                                                                                  \
    if (absl::Status sope_status = (expression); !sope_status.ok()) return sope_status; \
  } while (false)

// SOPE_ASSIGN_OR_RETURN(const Config config, ReadConfig(path));
#define SOPE_ASSIGN_OR_RETURN(target, expression) \
  SOPE_ASSIGN_OR_RETURN_VIA(SOPE_JOIN(sope_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define SOPE_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                                 \
  if (!result.ok()) return std::move(result).status();        \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define SOPE_JOIN(a, b) SOPE_JOIN_EXPANDED(a, b)
#define SOPE_JOIN_EXPANDED(a, b) a##b
