#include "server/model/checkpoint/label_space_file.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/mapped_file.h"
#include "core/status_macros.h"
#include "server/model/checkpoint/json_reader.h"

namespace sope {
namespace {

constexpr std::string_view kDefaultJson =
#include "default_labels.inc"
    ;

constexpr int kFormat = 1;
constexpr int kMaxAncestors = 16;
constexpr size_t kMaxListItems = 4096;

// Each class's entries, one for each file that lists it, in the order of the files.
using Entries = std::map<std::string, std::vector<JsonReader>, std::less<>>;

// A misspelt key would otherwise be ignored.
void RejectOtherKeys(const JsonReader& object, std::initializer_list<std::string_view> keys) {
  for (const auto& [key, value] : object.Members()) {
    if (std::ranges::find(keys, key) != keys.end()) continue;
    value.Require(false, absl::StrCat("is not a known key; use ", absl::StrJoin(keys, ", ")));
  }
}

void ReadAffordances(const JsonReader& json, ClassInfo& info) {
  std::set<std::string> names;
  for (const JsonReader& item : json.Items(0, 3)) {
    names.insert(item.OneOf({"opens", "supports", "seats"}));
  }
  info.opens = names.contains("opens");
  info.supports = names.contains("supports");
  info.seats = names.contains("seats");
}

FrontCue ReadFront(const JsonReader& json) {
  const std::string cue = json.OneOf({"none", "backrest", "headboard", "wall"});
  if (cue == "backrest") return FrontCue::kBackrest;
  if (cue == "headboard") return FrontCue::kHeadboard;
  return cue == "wall" ? FrontCue::kWall : FrontCue::kNone;
}

UsualHeight ReadUsualHeight(const JsonReader& json) {
  RejectOtherKeys(json, {"metres", "spread", "low_share"});
  return {.metres = json["metres"].Number(0.01, 20),
          .spread = json["spread"].Number(0.01, 1),
          .low_share = json["low_share"].present() ? json["low_share"].Number(0, 1) : 0};
}

RoomVote ReadRoomVote(const JsonReader& json, const std::string& voter) {
  constexpr size_t kMaxKindLength = 64;
  RejectOtherKeys(json, {"kind", "weight"});
  // The kind becomes part of a room's name, and goes into prompts unquoted.
  std::string kind = json["kind"].String();
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; };
  json["kind"].Require(
      !kind.empty() && kind.size() <= kMaxKindLength && std::ranges::all_of(kind, is_plain),
      absl::StrCat("must be 1 to ", kMaxKindLength, " letters, digits, underscores or hyphens"));
  return {voter, std::move(kind), json["weight"].Int(0, 100)};
}

// Replaces the properties that `entry` states, and keeps the rest.
void ApplyEntry(const JsonReader& entry, const std::string& name, ClassInfo& info) {
  RejectOtherKeys(entry, {"parent", "kind_of", "affordances", "front", "open_below",
                          "generic_shape", "transient", "door_swing_m", "usual_height", "room"});
  if (const JsonReader json = entry["affordances"]; json.present()) ReadAffordances(json, info);
  if (const JsonReader json = entry["front"]; json.present()) info.front = ReadFront(json);
  info.open_below = entry["open_below"].BoolOr(info.open_below);
  info.generic_shape = entry["generic_shape"].BoolOr(info.generic_shape);
  info.transient = entry["transient"].BoolOr(info.transient);
  if (const JsonReader json = entry["door_swing_m"]; json.present()) {
    info.door_swing_m = json.Number(0, 3);
  }
  if (const JsonReader json = entry["usual_height"]; json.present()) {
    info.usual_height = ReadUsualHeight(json);
  }
  if (const JsonReader json = entry["room"]; json.present()) info.room = ReadRoomVote(json, name);
}

// Applies a class's entries on top of its ancestors'. Returns none if it has too many ancestors, as
// it does in a cycle.
std::optional<ClassInfo> Resolve(const Entries& entries, const std::string& name, int depth) {
  if (depth > kMaxAncestors) return std::nullopt;
  std::optional<JsonReader> parent;
  bool is_kind = false;
  for (const JsonReader& entry : entries.at(name)) {
    const bool says_kind = entry["kind_of"].present();
    entry.Require(!says_kind || !entry["parent"].present(),
                  "has both parent and kind_of; keep one");
    const JsonReader named = entry[says_kind ? "kind_of" : "parent"];
    if (!named.present()) continue;
    if (entries.contains(named.String())) {
      parent = named;
      is_kind = says_kind;
    } else {
      named.Require(false, "names no class; add that class, or correct the name");
    }
  }
  std::optional<ClassInfo> info = ClassInfo{.room = {.voter = name}};
  if (parent) info = Resolve(entries, parent->String(), depth + 1);
  if (!info) {
    parent->Require(false,
                    absl::StrCat("makes a cycle, or a chain of over ", kMaxAncestors, " parents"));
    return std::nullopt;
  }
  // A kind of a kind is reported as the same class.
  if (!is_kind || info->kind_of.empty()) info->kind_of = is_kind ? parent->String() : "";
  for (const JsonReader& entry : entries.at(name)) ApplyEntry(entry, name, *info);
  return info;
}

std::vector<std::string> ReadWritingOrder(const JsonReader& json) {
  std::vector<std::string> order;
  std::set<std::string> listed;
  for (const JsonReader& item : json.Items(0, kMaxListItems)) {
    item.Require(listed.insert(order.emplace_back(item.String())).second, "is listed twice");
  }
  return order;
}

}  // namespace

const LabelSpace& DefaultLabelSpace() {
  static const auto* const labels = new LabelSpace(ParseLabelSpace({}).value());
  return *labels;
}

absl::StatusOr<LabelSpace> LoadLabelSpace(const std::filesystem::path& checkpoint_folder,
                                          const std::filesystem::path& user_file) {
  const std::filesystem::path own_file = checkpoint_folder / kLabelsFile;
  std::vector<LabelSpaceText> texts;
  const absl::StatusOr<MappedFile> own = MappedFile::Open(own_file);
  if (!absl::IsNotFound(own.status())) {
    SOPE_RETURN_IF_ERROR(own.status());
    texts.push_back({own_file.native(), own->text()});
  }
  if (user_file.empty()) return ParseLabelSpace(texts);
  SOPE_ASSIGN_OR_RETURN(const MappedFile user, MappedFile::Open(user_file));
  texts.push_back({user_file.native(), user.text()});
  return ParseLabelSpace(texts);
}

absl::StatusOr<LabelSpace> ParseLabelSpace(std::span<const LabelSpaceText> extensions) {
  std::vector<JsonReader> files = {JsonReader::Parse(kDefaultJson, "default_labels.json")};
  for (const auto& [name, json] : extensions) files.push_back(JsonReader::Parse(json, name));

  Entries entries;
  std::vector<std::string> writing_order;
  for (const JsonReader& file : files) {
    file["format"].Require(file["format"].Int(1, INT32_MAX) == kFormat,
                           "is newer than this release reads");
    RejectOtherKeys(file, {"format", "classes", "writing_order"});
    if (file["writing_order"].present()) writing_order = ReadWritingOrder(file["writing_order"]);
    if (!file["classes"].present()) continue;
    for (const auto& [name, entry] : file["classes"].Members()) {
      file["classes"].Require(!name.empty(), "has a class with an empty name");
      entries[name].push_back(entry);
    }
  }

  LabelSpace::Classes classes;
  for (const std::string& name : std::views::keys(entries)) {
    classes[name] = Resolve(entries, name, 0).value_or(ClassInfo());
  }
  // A cycle is an error in every file that has a part of it, and the last one closed it.
  for (const JsonReader& file : std::views::reverse(files)) SOPE_RETURN_IF_ERROR(file.status());
  return LabelSpace(std::move(classes), std::move(writing_order));
}

}  // namespace sope
