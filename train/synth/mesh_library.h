#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "train/synth/face.h"
#include "train/synth/random.h"

namespace sope::synth {

// Furniture from files. OBJ and GLB have y up and face +z; PLY has z up and faces -y. Units do not
// matter, as each is stretched to the size that a recipe samples.
class MeshLibrary {
 public:
  // Reads the meshes in each subfolder, whose name must be one of `classes`. Other files are
  // ignored. INVALID_ARGUMENT names the file or folder that is wrong.
  static absl::StatusOr<MeshLibrary> Load(const std::filesystem::path& folder,
                                          std::span<const std::string> classes);

  [[nodiscard]] bool Has(std::string_view label) const { return meshes_.contains(label); }

  // A mesh of this class and size. Empty if there is none, or if the one sampled would be stretched
  // out of shape and `must` is false.
  [[nodiscard]] Faces Sample(std::string_view label, const Vec3& size, bool must,
                             Random& random) const;

 private:
  struct Mesh {
    Vec3 size;    // In the file's units.
    Faces faces;  // In a unit cube that stands on the origin.
  };

  static absl::StatusOr<Mesh> Read(const std::filesystem::path& path);

  std::map<std::string, std::vector<Mesh>, std::less<>> meshes_;
};

}  // namespace sope::synth
