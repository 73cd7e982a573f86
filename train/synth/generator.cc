#include "train/synth/generator.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/invalid.h"
#include "core/mapped_file.h"
#include "core/status_macros.h"
#include "train/synth/doors.h"
#include "train/synth/faults.h"
#include "train/synth/floor_plan.h"
#include "train/synth/furnish.h"
#include "train/synth/labels.h"
#include "train/synth/outline.h"
#include "train/synth/shell.h"
#include "train/synth/survey.h"
#include "train/synth/windows.h"

namespace sope::synth {
namespace {

constexpr int kAttempts = 20;
constexpr size_t kMaxBoxes = 64;
constexpr size_t kLeastPoints = 5000;
constexpr float kNoLimit = std::numeric_limits<float>::infinity();

Sensor DrawSensor(const Recipes& recipes, Random& random) {
  const SensorRecipe& recipe = random.Pick(recipes.sensors, &SensorRecipe::weight);
  Sensor sensor = {.kind = recipe.kind};
  for (size_t i = 0; i < kSensorFields.size(); ++i) {
    const SensorField& field = kSensorFields[i];
    sensor.*field.member = std::clamp(recipe.fields[i]({}, random), field.min, field.max);
  }
  return sensor;
}

struct Ingredients {
  Recipes recipes;
  MeshLibrary meshes;
  std::vector<std::string> classes;
  float max_area_m2 = kNoLimit;
  RayDevice device = NewRayDevice();
};

class RecipeGenerator : public Generator {
 public:
  explicit RecipeGenerator(Ingredients ingredients) : in_(std::move(ingredients)) {}

  // A scan that shows next to nothing, or more than can be labelled, is drawn again.
  LabelledScan Generate(uint64_t seed) const override {
    Random random(Random(seed).Bits());
    LabelledScan scan;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      scan = Attempt(random);
      if (scan.points.size() >= kLeastPoints && scan.labels.boxes.size() <= kMaxBoxes) break;
    }
    scan.labels.boxes.resize(std::min(scan.labels.boxes.size(), kMaxBoxes));
    scan.name = absl::StrCat("synth_", seed);
    scan.classes.assign(kLayoutClasses.begin(), kLayoutClasses.end());
    scan.classes.insert(scan.classes.end(), in_.classes.begin(), in_.classes.end());
    return scan;
  }

  const std::vector<std::string>& classes() const override { return in_.classes; }

 private:
  LabelledScan Attempt(Random& random) const {
    const Sensor sensor = DrawSensor(in_.recipes, random);
    Building building = PlanBuilding(in_.recipes, in_.meshes, in_.max_area_m2, random);
    AddDoors(sensor.kind != SensorKind::kModel && in_.max_area_m2 == kNoLimit, random, building);
    AddWindows(random, building);
    float area_m2 = 0;
    for (Room& room : building.rooms) {
      Furnish(in_.classes, random, room, building);
      area_m2 += room.area;
    }
    AddShell(random, building);

    const RayCaster caster(in_.device, building.objects);
    const std::vector<Station> stations = ChooseStations(building, sensor, random);
    std::vector<Patch> patches = sensor.kind == SensorKind::kLidar
                                     ? SweepBeams(caster, stations, sensor, area_m2, random)
                                     : FuseViews(caster, stations, sensor, random);
    LosePatches(building.objects, sensor, random, patches);
    const ScanFrame frame(sensor.drift_m, random);
    return {.points = MeasurePoints(patches, building.objects, sensor, frame, random),
            .labels = Label(building, patches, in_.classes, frame)};
  }

  Ingredients in_;
};

absl::StatusOr<Recipes> LoadRecipes(const std::filesystem::path& path) {
  if (path.empty()) return ParseRecipes(BuiltInRecipes(), "the built-in recipes");
  SOPE_ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(path));
  return ParseRecipes(file.text(), path.string());
}

absl::StatusOr<std::vector<std::string>> ChooseClasses(const Recipes& recipes,
                                                       const std::vector<std::string>& asked) {
  std::vector<std::string> classes;
  for (const std::string& label : asked.empty() ? recipes.labelled : asked) {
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
    if (piece.mesh_chance > 0) classes.emplace_back(piece.label.empty() ? kClutter : piece.label);
  }
  std::ranges::sort(classes);
  classes.erase(std::ranges::unique(classes).begin(), classes.end());
  return MeshLibrary::Load(folder, classes);
}

// Furnishes a room of each kind. Generate() cannot fail, and would leave such a room half done.
absl::Status CheckWork(const Ingredients& in) {
  Random random(0);
  for (const RoomKind& kind : in.recipes.rooms) {
    const Vec2 size = Vec2::Constant((kind.min_side_m + kind.max_side_m) / 2);
    Room room = MakeRoom(in.recipes, in.meshes, kind, CutCorners({Vec2::Zero(), size}, 0, random),
                         3, random);
    Building building;
    for (const int piece : {in.recipes.door, in.recipes.door_leaf, in.recipes.window}) {
      room.workshop.SpendOnCopy(room.workshop.Make(piece, Vec3::Zero(), random));
    }
    Furnish(in.classes, random, room, building);
    if (room.workshop.exhausted()) {
      return Invalid("the room \"%s\" has too much in it; lower the counts or sizes in its recipes",
                     kind.name);
    }
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace sope::synth

namespace sope {

absl::StatusOr<std::unique_ptr<Generator>> Generator::Create(const GeneratorOptions& options) {
  synth::Ingredients in;
  if (in.device == nullptr) return absl::UnavailableError("Embree cannot run on this processor");
  SOPE_ASSIGN_OR_RETURN(in.recipes, synth::LoadRecipes(options.recipes));
  SOPE_ASSIGN_OR_RETURN(in.classes, synth::ChooseClasses(in.recipes, options.classes));
  if (options.max_floor_area_m2 != 0) {
    in.max_area_m2 = std::min(options.max_floor_area_m2, 1e6);
    const float least =
        LeastArea(*std::ranges::min_element(in.recipes.rooms, {}, synth::LeastArea));
    if (!(in.max_area_m2 >= least)) {
      return Invalid("no room fits in %g square metres; the smallest takes %g",
                     options.max_floor_area_m2, least);
    }
  }
  SOPE_ASSIGN_OR_RETURN(in.meshes, synth::LoadMeshes(in.recipes, options.meshes));
  SOPE_RETURN_IF_ERROR(synth::CheckWork(in));
  return std::make_unique<synth::RecipeGenerator>(std::move(in));
}

}  // namespace sope
