#include "sope/client.h"

#include "absl/time/clock.h"

namespace sope {

absl::StatusOr<v1::DetectObjectsResponse> Client::DetectObjects(
    const v1::DetectObjectsRequest& request) const {
  return connection_->DetectObjects(request, absl::Now() + timeout_);
}

absl::StatusOr<v1::EstimateLayoutResponse> Client::EstimateLayout(
    const v1::EstimateLayoutRequest& request) const {
  return connection_->EstimateLayout(request, absl::Now() + timeout_);
}

absl::StatusOr<v1::SceneGraphResponse> Client::SceneGraph(
    const v1::SceneGraphRequest& request) const {
  return connection_->SceneGraph(request, absl::Now() + timeout_);
}

absl::StatusOr<v1::GetModelInfoResponse> Client::GetModelInfo() const {
  return connection_->GetModelInfo({}, absl::Now() + timeout_);
}

}  // namespace sope
