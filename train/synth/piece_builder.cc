#include "train/synth/piece_builder.h"

#include <algorithm>
#include <utility>

#include "train/synth/primitives.h"

namespace sope::synth {
namespace {

constexpr float kMaxLengthM = 60;
constexpr int kMaxCount = 300;

// About the middle of its height, with the top going backwards.
void Lean(float angle, float height, Faces& faces) {
  const Eigen::Matrix3f rotation(Eigen::AngleAxisf(-angle, Vec3::UnitX()));
  const Vec3 pivot = {0, 0, height / 2};
  for (Face& face : faces) {
    for (Vec3& corner : face.corners) corner = (rotation * (corner - pivot)) + pivot;
  }
}

Bounds Standing(const Vec3& foot, const Vec3& size) {
  const Vec3 low = foot - Vec3(size.x() / 2, size.y() / 2, 0);
  return {low, low + size};
}

// The time to scan faces grows with their area.
float WorkOf(const Faces& faces) {
  float work = 0;
  for (const Face& face : faces) {
    work += 1 + (2 * (face.corners[2] - face.corners[0]).norm()) + (50 * face.AreaVector().norm());
  }
  return work;
}

}  // namespace

Vec3 Evaluate(const Triple& triple, const Values& values, Random& random) {
  const Vec3 drawn = {triple[0](values, random), triple[1](values, random),
                      triple[2](values, random)};
  return drawn.cwiseMax(-kMaxLengthM).cwiseMin(kMaxLengthM);
}

int EvaluateCount(const Formula& count, const Values& values, Random& random) {
  return std::clamp(random.StochasticRound(count(values, random)), 0, kMaxCount);
}

Values WithCounters(Values values, int i, int n) {
  const auto index = static_cast<float>(i);
  const auto count = static_cast<float>(n);
  const float end_to_end = n > 1 ? (2 * index / (count - 1)) - 1 : 0;
  values.insert(values.end(), {index, count, end_to_end, ((index + 0.5F) / count) - 0.5F});
  return values;
}

PieceBuilder::PieceBuilder(const Recipes& recipes, const MeshLibrary& meshes, Values room_values)
    : recipes_(&recipes), meshes_(&meshes), room_values_(std::move(room_values)) {}

bool PieceBuilder::Spend(float work) {
  work_left_ -= work;
  return !exhausted();
}

bool PieceBuilder::SpendOnCopy(const PieceInstance& instance) {
  constexpr float kPerObject = 500;  // Later objects are tested against it.
  for (const Object& object : instance.objects) Spend(kPerObject + WorkOf(object.faces));
  return Spend(instance.tops.size());
}

PieceInstance PieceBuilder::Make(int piece_index, const Vec3& size, Random& random) {
  const Piece& piece = recipes_->pieces[piece_index];
  PieceInstance instance = {.size = size, .style = random.Bits()};
  Values values = room_values_;
  for (int axis = 0; axis < 3; ++axis) {
    float& length = instance.size[axis];
    if (length <= 0) length = std::clamp(piece.size[axis](values, random), 0.0F, kMaxLengthM);
    values.push_back(length);
  }

  if (!piece.one_of.empty()) {
    instance =
        Make(random.WeightedChoice(piece.one_of, &Choice::weight).piece, instance.size, random);
  } else {
    instance.objects.push_back(
        {.label = piece.label, .holes = piece.holes(values, random), .joins = piece.joins});
    if (random.Bernoulli(piece.mesh_chance)) {
      const std::string_view label = piece.label.empty() ? kClutter : piece.label;
      instance.objects[0].faces = meshes_->Sample(meshes_->Has(piece.kind) ? piece.kind : label,
                                                  instance.size, piece.parts.empty(), random);
    }
    const bool from_mesh = !instance.objects[0].faces.empty();
    Spend(1 + piece.lets.size() + piece.parts.size() + instance.objects[0].faces.size());
    for (const Formula& let : piece.lets) values.push_back(let(values, random));
    for (const Part& part : piece.parts) {
      if (from_mesh && part.shape != Shape::kTop) continue;
      const int count = EvaluateCount(part.count, values, random);
      for (int i = 0; i < count && Spend(1); ++i) {
        AddPart(part, WithCounters(values, i, count), random, instance);
      }
    }
  }
  if (!piece.kind.empty()) instance.objects[0].kind = piece.kind;
  for (const Step& step : piece.with) instance.companions.push_back(&step);
  return instance;
}

void PieceBuilder::AddPart(const Part& part, const Values& values, Random& random,
                           PieceInstance& instance) {
  const Vec3 extent = Evaluate(part.size, values, random);
  const Vec3 size = extent.cwiseMax(0);
  const Vec3 foot = Evaluate(part.at, values, random);
  const Pose pose = Pose{foot}.Rotated(part.yaw(values, random) * kDegree);
  const float round = std::clamp(part.round(values, random), 0.0F, 1.0F);
  const float lumps = std::clamp(part.lumps(values, random), 0.0F, 1.0F);
  const float taper = std::max(part.taper(values, random), 0.0F);
  Faces& own = instance.objects[0].faces;
  Faces faces;
  switch (part.shape) {
    case Shape::kBox:
      AddBox(size, round, lumps, random, faces);
      break;
    case Shape::kCylinder:
      AddCylinder(size, taper, faces);
      break;
    case Shape::kPot:
      AddPot(size, taper, faces);
      break;
    case Shape::kRod:
      AddRod(extent, round, faces);
      break;
    case Shape::kSheet:
      AddSheet(size, random, faces);
      break;
    case Shape::kBasin:
      AddBasin(size, round, faces);
      [[fallthrough]];
    case Shape::kCut:
      Spend(own.size());
      Cut(Standing(foot, size + Vec3(0, 0, 0.005F)), own);
      break;
    case Shape::kTop:
      return instance.tops.push_back({pose, size});
    case Shape::kPiece:
      return AddNested(part.piece, size, pose, random, instance);
  }
  if (const float lean = part.lean(values, random); lean != 0) {
    Lean(lean * kDegree, size.z(), faces);
  }
  Spend(WorkOf(faces));
  AppendTransformed(faces, pose, own);
}

void PieceBuilder::AddNested(int piece, const Vec3& size, const Pose& pose, Random& random,
                             PieceInstance& instance) {
  PieceInstance nested = Make(piece, size, random);
  for (const SupportSurface& top : nested.tops)
    instance.tops.push_back({pose * top.pose, top.size});
  for (Object& object : nested.objects) {
    object.pose = pose * object.pose;
    if (object.label.empty()) {
      AppendTransformed(object.faces, object.pose, instance.objects[0].faces);
    } else {
      instance.objects.push_back(std::move(object));
    }
  }
}

}  // namespace sope::synth
