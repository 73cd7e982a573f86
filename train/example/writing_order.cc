#include "train/example/writing_order.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/geometry.h"

namespace sope::train {
namespace {

constexpr double kClosedM = 0.03;
constexpr size_t kPointsToJudgeSides = 2000;

// A noisy sort key. The term in y breaks ties between furniture that stands in rows.
double SweepKey(const Eigen::Vector3d& at, Random& random) {
  return at.x() + (0.37 * at.y()) + (0.05 * random.Normal());
}

template <class Item, class Key>
void SortBy(std::vector<Item>& items, Key key) {
  std::vector<std::pair<std::invoke_result_t<Key, const Item&>, Item>> keyed;
  keyed.reserve(items.size());
  for (const Item& item : items) keyed.emplace_back(key(item), item);
  std::ranges::stable_sort(keyed, {}, [](const auto& pair) { return pair.first; });
  for (size_t i = 0; i < items.size(); ++i) items[i] = std::move(keyed[i].second);
}

// A face of a partition has points on both sides, and is left as it is.
void OrientWall(Wall& wall, const Cloud& cloud) {
  const Eigen::Vector2d along = (wall.end - wall.start).head<2>();
  const double length = along.norm();
  int left = 0;
  int right = 0;
  for (size_t i = 0; i < cloud.size(); i += 1 + (cloud.size() / kPointsToJudgeSides)) {
    const Eigen::Vector2d offset = (cloud[i].position.cast<double>() - wall.start).head<2>();
    const double reach = offset.dot(along) / length;
    const double side = Cross(along, offset) / length;
    if (reach > 0 && reach < length && std::abs(side) > 0.3) ++(side > 0 ? left : right);
  }
  if (right > 20 * (left + 1)) std::swap(wall.start, wall.end);
}

// Returns each wall's new index.
std::vector<int> ChainWalls(std::vector<Wall>& walls, Random& random) {
  std::vector<int> left(walls.size());
  std::iota(left.begin(), left.end(), 0);
  SortBy(left, [&](int i) { return SweepKey(walls[i].start, random); });

  std::vector<Wall> chain;
  std::vector<int> new_indices(walls.size());
  Eigen::Vector3d loop_start = Eigen::Vector3d::Zero();
  const auto gap_to = [&](const Eigen::Vector3d& at) {
    return (at - chain.back().end).head<2>().norm();
  };
  while (!left.empty()) {
    auto next = left.begin();
    if (chain.empty() || gap_to(loop_start) < kClosedM) {
      loop_start = walls[*next].start;
    } else {
      next = std::ranges::min_element(left, {}, [&](int i) { return gap_to(walls[i].start); });
    }
    new_indices[*next] = static_cast<int>(chain.size());
    chain.push_back(walls[*next]);
    left.erase(next);
  }
  walls = std::move(chain);
  return new_indices;
}

void CanonicalizeYaw(Box& box) {
  int quarters = 0;
  box.yaw = std::remquo(box.yaw, std::numbers::pi / 2, &quarters);
  if (quarters % 2 != 0) std::swap(box.size.x(), box.size.y());
}

}  // namespace

Scene InWritingOrder(Scene scene, const Cloud& cloud, const LabelSpace& labels, Random& random) {
  for (Wall& wall : scene.walls) OrientWall(wall, cloud);
  const std::vector<int> new_indices = ChainWalls(scene.walls, random);
  for (std::vector<Opening>* openings : {&scene.doors, &scene.windows}) {
    for (Opening& opening : *openings) opening.wall = new_indices.at(opening.wall);
    SortBy(*openings, [&](const Opening& opening) { return SweepKey(opening.center, random); });
  }
  for (Box& box : scene.boxes) CanonicalizeYaw(box);
  const std::vector<std::string>& order = labels.writing_order();
  SortBy(scene.boxes, [&](const Box& box) {
    const std::string label(labels.ClassOf(box.label));
    return std::tuple(std::ranges::find(order, label) - order.begin(), label,
                      SweepKey(box.center, random));
  });
  return scene;
}

}  // namespace sope::train
