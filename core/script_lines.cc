#include "core/script_lines.h"

#include <format>

#include "absl/strings/str_cat.h"

namespace sope {

std::vector<ScriptEntity> ToEntities(const Scene& scene) {
  std::vector<ScriptEntity> lines;
  lines.reserve(scene.walls.size() + scene.doors.size() + scene.windows.size() +
                scene.boxes.size());
  for (int index = 0; const Wall& w : scene.walls) {
    lines.push_back({.kind = EntityKind::kWall,
                     .index = index++,
                     .values = {w.start.x(), w.start.y(), w.start.z(), w.end.x(), w.end.y(),
                                w.end.z(), w.height, w.thickness}});
  }
  for (const EntityKind kind : {EntityKind::kDoor, EntityKind::kWindow}) {
    for (int index = 0;
         const Opening& o : kind == EntityKind::kDoor ? scene.doors : scene.windows) {
      lines.push_back({.kind = kind,
                       .index = index++,
                       .tag = EntityName(EntityKind::kWall, o.wall),
                       .values = {o.center.x(), o.center.y(), o.center.z(), o.width, o.height}});
    }
  }
  for (int index = 0; const Box& b : scene.boxes) {
    lines.push_back({.kind = EntityKind::kBox,
                     .index = index++,
                     .tag = b.label,
                     .values = {b.center.x(), b.center.y(), b.center.z(), b.yaw, b.size.x(),
                                b.size.y(), b.size.z()}});
  }
  return lines;
}

std::string PrintEntities(std::span<const ScriptEntity> entities, int decimals) {
  std::string out;
  for (const ScriptEntity& entity : entities) {
    const EntitySchema& schema = SchemaOf(entity.kind);
    absl::StrAppend(&out, EntityName(entity.kind, entity.index), "=", schema.type, "(");
    if (!schema.tag.empty()) absl::StrAppend(&out, entity.tag, ",");
    for (const double value : entity.values) out += std::format("{:.{}f},", value, decimals);
    out.back() = ')';
    out += '\n';
  }
  return out;
}

}  // namespace sope
