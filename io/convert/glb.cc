// Binary glTF, through assimp: every mesh where the scene's nodes put it, in glTF's y-up axes.
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#include <span>
#include <vector>

#include "core/invalid.h"
#include "core/status_macros.h"
#include "io/convert/binary.h"
#include "io/convert/convert.h"

namespace sope {
namespace {

constexpr size_t kFileLengthAt = 8;

struct Instance {
  const aiMesh* mesh;
  aiMatrix4x4t<double> scene_from_mesh;
};

void AddInstances(const aiScene& scene, const aiNode& node,
                  const aiMatrix4x4t<double>& scene_from_parent, std::vector<Instance>& instances) {
  const auto scene_from_node = scene_from_parent * aiMatrix4x4t<double>(node.mTransformation);
  for (const unsigned mesh : std::span(node.mMeshes, node.mNumMeshes)) {
    instances.push_back({scene.mMeshes[mesh], scene_from_node});
  }
  for (const aiNode* child : std::span(node.mChildren, node.mNumChildren)) {
    AddInstances(scene, *child, scene_from_node, instances);
  }
}

// Leaves out the faces that are points and lines.
std::vector<Triangle> TrianglesOf(const std::vector<Instance>& instances) {
  std::vector<Triangle> triangles;
  uint32_t first = 0;
  for (const Instance& instance : instances) {
    for (const aiFace& face : std::span(instance.mesh->mFaces, instance.mesh->mNumFaces)) {
      if (face.mNumIndices != 3) continue;
      const unsigned* corner = face.mIndices;
      triangles.push_back({first + corner[0], first + corner[1], first + corner[2]});
    }
    first += instance.mesh->mNumVertices;
  }
  return triangles;
}

void WriteVertices(const Instance& instance, PlyWriter& ply) {
  const aiMesh& mesh = *instance.mesh;
  for (unsigned i = 0; i < mesh.mNumVertices; ++i) {
    const auto p = instance.scene_from_mesh * aiVector3t<double>(mesh.mVertices[i]);
    const aiColor4D color = mesh.HasVertexColors(0) ? mesh.mColors[0][i] : aiColor4D(0.5F);
    ply.AddVertex({p.x, p.y, p.z}, {color.r, color.g, color.b});
  }
}

}  // namespace

absl::Status Convert(std::string_view file, PlyWriter& ply) {
  SOPE_RETURN_IF_ERROR(CheckSignature(file, "glTF"));
  SOPE_RETURN_IF_ERROR(CheckLength<uint32_t>(file, kFileLengthAt));
  Assimp::Importer importer;
  const aiScene* scene =
      importer.ReadFileFromMemory(file.data(), file.size(), aiProcess_Triangulate, "glb");
  if (scene == nullptr)
    return Invalid("assimp cannot read the file: %s", importer.GetErrorString());

  std::vector<Instance> instances;
  if (scene->mRootNode != nullptr) AddInstances(*scene, *scene->mRootNode, {}, instances);
  uint64_t vertices = 0;
  bool has_color = false;
  for (const Instance& instance : instances) {
    vertices += instance.mesh->mNumVertices;
    has_color |= instance.mesh->HasVertexColors(0);
  }
  const std::vector<Triangle> triangles = TrianglesOf(instances);
  ply.Begin(vertices, has_color, triangles.size());
  for (const Instance& instance : instances) WriteVertices(instance, ply);
  for (const Triangle& triangle : triangles) ply.AddTriangle(triangle);
  return absl::OkStatus();
}

}  // namespace sope
