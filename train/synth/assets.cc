#include "train/synth/assets.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/invalid.h"
#include "core/mapped_file.h"
#include "core/status_macros.h"
#include "train/synth/floor_plan.h"
#include "train/synth/furnish.h"
#include "train/synth/outline.h"

namespace sope::synth {
namespace {

absl::StatusOr<Recipes> LoadRecipes(const std::filesystem::path& path, Sections sections) {
  if (path.empty()) return ParseRecipes(BuiltInRecipes(), "the built-in recipes", sections);
  SOPE_ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(path));
  return ParseRecipes(file.text(), path.string(), sections);
}

absl::StatusOr<std::vector<std::string>> ChooseClasses(const Recipes& recipes,
                                                       const std::vector<std::string>& asked) {
  std::vector<std::string> classes;
  if (std::ranges::count(asked, "all") != 0) classes = recipes.classes;
  for (const std::string& label : asked.empty() ? recipes.labelled : asked) {
    if (label == "all") continue;
    if (!std::ranges::binary_search(recipes.classes, label)) {
      return Invalid("the recipes make no \"%s\"; their classes are %s", label,
                     absl::StrJoin(recipes.classes, ", "));
    }
    if (std::ranges::count(classes, label) == 0) classes.push_back(label);
  }
  return classes;
}

absl::StatusOr<MeshLibrary> LoadMeshes(const Recipes& recipes,
                                       const std::filesystem::path& folder) {
  if (folder.empty()) return MeshLibrary();
  std::vector<std::string> classes;
  for (const Piece& piece : recipes.pieces) {
    if (piece.mesh_chance == 0) continue;
    classes.emplace_back(piece.label.empty() ? kClutter : piece.label);
    if (!piece.kind.empty()) classes.push_back(piece.kind);
  }
  std::ranges::sort(classes);
  classes.erase(std::ranges::unique(classes).begin(), classes.end());
  return MeshLibrary::Load(folder, classes);
}

// Furnishes a room of each kind, to check that it fits the work budget. Generate() cannot fail, and
// would leave such a room half furnished.
absl::Status CheckWorkBudget(const Assets& assets) {
  Random random(0);
  std::vector<RoomKind> kinds = assets.recipes.rooms;
  for (const BuildingKind& building : assets.recipes.buildings.kinds) {
    for (const RoomKind& kind : building.rooms) {
      if (std::ranges::count(kinds, kind.name, &RoomKind::name) == 0) kinds.push_back(kind);
    }
  }
  for (const RoomKind& kind : kinds) {
    const Vec2 size = Vec2::Constant((kind.min_side_m + kind.max_side_m) / 2);
    Room room = MakeRoom(assets.recipes, assets.meshes, kind,
                         CutCorners({Vec2::Zero(), size}, 0, random), 3, random);
    Building building;
    for (const int piece : {assets.recipes.door, assets.recipes.door_leaf, assets.recipes.window}) {
      room.builder.SpendOnCopy(room.builder.Make(piece, Vec3::Zero(), random));
    }
    Furnish(assets.classes, random, room, building);
    if (room.builder.exhausted()) {
      return Invalid("the room \"%s\" has too much in it; lower the counts or sizes in its recipes",
                     kind.name);
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> Assets::ClassesWithLayout() const {
  std::vector<std::string> all(kLayoutClasses.begin(), kLayoutClasses.end());
  all.insert(all.end(), classes.begin(), classes.end());
  return all;
}

absl::StatusOr<Assets> LoadAssets(const GeneratorOptions& options, Sections sections) {
  Assets assets;
  if (assets.device == nullptr)
    return absl::UnavailableError("Embree cannot run on this processor");
  SOPE_ASSIGN_OR_RETURN(assets.recipes, LoadRecipes(options.recipes, sections));
  SOPE_ASSIGN_OR_RETURN(assets.classes, ChooseClasses(assets.recipes, options.classes));
  if (options.max_floor_area_m2 != 0) {
    assets.max_area_m2 = std::min(options.max_floor_area_m2, 1e6);
    const float least = MinArea(*std::ranges::min_element(assets.recipes.rooms, {}, MinArea));
    if (!(assets.max_area_m2 >= least)) {
      return Invalid("no room fits in %g square metres; the smallest takes %g",
                     options.max_floor_area_m2, least);
    }
  }
  SOPE_ASSIGN_OR_RETURN(assets.meshes, LoadMeshes(assets.recipes, options.meshes));
  SOPE_RETURN_IF_ERROR(CheckWorkBudget(assets));
  return assets;
}

}  // namespace sope::synth
