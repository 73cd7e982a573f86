// detect ADDRESS < POINTS: lists the objects among points given as lines of "x y z".
#include <array>
#include <iostream>
#include <vector>

#include "sope/client.h"

int main(int argc, char** argv) {
  std::vector<std::array<float, 3>> points;
  for (std::array<float, 3> p; std::cin >> p[0] >> p[1] >> p[2];) points.push_back(p);

  const sope::Client client(sope::Connect(argc > 1 ? argv[1] : "localhost:50051"));
  sope::v1::DetectObjectsRequest request;
  *request.mutable_cloud() = sope::MakeCloud(points);

  const auto reply = client.DetectObjects(request);
  if (!reply.ok()) {
    std::cerr << reply.status() << '\n';
    return 1;
  }
  for (const sope::v1::Object& object : reply->objects()) {
    const sope::v1::Vector3& at = object.pose().position();
    std::cout << object.label() << " at " << at.x() << ' ' << at.y() << ' ' << at.z() << '\n';
  }
}
