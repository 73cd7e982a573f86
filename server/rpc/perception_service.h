#pragma once

#include <string_view>

#include "server/rpc/gate/gate.h"
#include "server/rpc/raw_service.h"

namespace sope {

// The handlers of sope.v1.Perception. None of them blocks.
class PerceptionService final : public RawService {
 public:
  static constexpr std::string_view kName = "sope.v1.Perception";

  explicit PerceptionService(Gate& gate);
};

}  // namespace sope
