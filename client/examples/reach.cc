// reach ADDRESS < POINTS: says where a robot can stand to handle each object.
#include <array>
#include <iostream>
#include <string>
#include <vector>

#include "sope/client.h"

absl::Status PrintStands(const std::string& address,
                         const std::vector<std::array<float, 3>>& points) {
  const sope::Client client(sope::Connect(address));
  sope::v1::SceneGraphRequest request;
  *request.mutable_cloud() = sope::MakeCloud(points);
  const absl::StatusOr<sope::v1::SceneGraphResponse> scene = client.SceneGraph(request);
  if (!scene.ok()) return scene.status();
  for (const sope::v1::Object& object : scene->objects()) {
    if (object.stand_poses().empty()) continue;
    const sope::v1::Vector3& at = object.stand_poses(0).pose().position();
    std::cout << "reach " << object.name() << " from " << at.x() << ' ' << at.y() << '\n';
  }
  return absl::OkStatus();
}

int main(int argc, char** argv) {
  std::vector<std::array<float, 3>> points;
  for (std::array<float, 3> p; std::cin >> p[0] >> p[1] >> p[2];) points.push_back(p);

  const absl::Status status = PrintStands(argc > 1 ? argv[1] : "localhost:50051", points);
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
