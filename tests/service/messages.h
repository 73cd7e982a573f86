// Requests for the tests to start from.
#pragma once

#include <string>
#include <vector>

#include "absl/log/check.h"
#include "google/protobuf/text_format.h"
#include "sope/v1/cloud.pb.h"

namespace sope {

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  CHECK(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

// `numbers` are x, y, z, x, y, z, ...
inline v1::PointCloud XyzCloud(const std::vector<float>& numbers = {1, 2, 3, 4, 5, 6}) {
  auto cloud = Parse<v1::PointCloud>(R"(
      point_step: 12
      fields { name: "x" offset: 0 datatype: DATATYPE_FLOAT32 }
      fields { name: "y" offset: 4 datatype: DATATYPE_FLOAT32 }
      fields { name: "z" offset: 8 datatype: DATATYPE_FLOAT32 })");
  cloud.set_data(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float));
  return cloud;
}

}  // namespace sope
