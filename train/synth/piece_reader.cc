#include "train/synth/piece_reader.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/model/checkpoint/config.h"
#include "train/labelled_scan.h"

namespace sope::synth {
namespace {

constexpr int kMaxItems = 200;
constexpr int kMaxNesting = 12;

// In the order of their enums.
constexpr std::string_view kShapes[] = {"box",   "cylinder", "pot", "basin", "rod",
                                        "sheet", "cut",      "top", "piece"};
constexpr std::string_view kPlaces[] = {"wall",    "line",     "open",   "rows",
                                        "ceiling", "on",       "at",     "above",
                                        "beside",  "in_front", "around", "opposite"};

std::vector<JsonReader> ItemsOf(const JsonReader& json) {
  return json.present() ? json.Items(0, kMaxItems) : std::vector<JsonReader>();
}

}  // namespace

PieceReader::PieceReader(const JsonReader& pieces, Scope room)
    : members_(pieces.Members()), room_(std::move(room)) {
  std::set<std::string> classes;
  for (const auto& [name, piece] : members_) {
    for (const JsonReader& json : {piece["class"], piece["kind"]}) {
      if (!json.present()) continue;
      const std::string label = json.String();
      json.Require(IsPlainName(label) && IsCategoryName(label) && !IsLayoutClass(label) &&
                       label != kUnknownLabel,
                   "must be a name such as floor_lamp, of letters, digits, _ and -, and not wall, "
                   "door, window or unknown");
      if (label != kClutter) classes.insert(label);
    }
  }
  classes_.assign(classes.begin(), classes.end());
}

int PieceReader::Find(std::string_view name, const JsonReader& where) const {
  const auto found = std::ranges::lower_bound(
      members_, name, {}, [](const auto& member) -> std::string_view { return member.first; });
  if (found != members_.end() && found->first == name) return found - members_.begin();
  where.Require(false, absl::StrCat("needs the piece \"", name.substr(0, 64),
                                    "\", which is not among the pieces"));
  return 0;
}

std::string PieceReader::ReadClass(const JsonReader& json) const {
  std::string label = json.String();
  json.Require(std::ranges::binary_search(classes_, label), "is not the class of any piece");
  return label;
}

Part PieceReader::ReadPart(const JsonReader& json, const Scope& piece) const {
  const auto* shape =
      std::ranges::find_if(kShapes, [&](std::string_view key) { return json[key].present(); });
  if (shape == std::end(kShapes)) {
    json.Require(false, absl::StrCat("must have one of ", absl::StrJoin(kShapes, ", ")));
    return {};
  }
  const bool nested = *shape == "piece";
  nested ? AllowKeys(json, {"piece", "size", "count", "at", "yaw"})
         : AllowKeys(json, {*shape, "count", "at", "yaw", "lean", "round", "lumps", "taper"});
  const Scope copy = piece.With({"i", "n", "s", "t"});
  return {.shape = static_cast<Shape>(shape - kShapes),
          .piece = nested ? Find(json["piece"].String(), json) : 0,
          .count = piece.Read(json["count"], 1),
          .size = copy.ReadTriple(json[nested ? "size" : *shape]),
          .at = copy.ReadTriple(json["at"]),
          .yaw = copy.Read(json["yaw"]),
          .lean = copy.Read(json["lean"]),
          .round = copy.Read(json["round"]),
          .lumps = copy.Read(json["lumps"]),
          .taper = copy.Read(json["taper"], 1)};
}

Step PieceReader::ReadStep(const JsonReader& json, const Scope& outer) const {
  AllowKeys(json, {"piece", "place", "count", "alike", "if_labelled", "size", "at", "yaw", "gap",
                   "clear", "corner"});
  const Scope copy = outer.With({"i", "n", "s", "t"});
  return {.piece = Find(json["piece"].String(), json),
          .place = static_cast<Place>(ReadChoice(json["place"], kPlaces)),
          .alike = json["alike"].BoolOr(false),
          .if_labelled = json["if_labelled"].present() ? ReadClass(json["if_labelled"]) : "",
          .count = outer.Read(json["count"], 1),
          .size = copy.ReadTriple(json["size"]),
          .at = copy.ReadTriple(json["at"]),
          .yaw = copy.Read(json["yaw"]),
          .gap = copy.Read(json["gap"]),
          .clear = copy.Read(json["clear"]),
          .corner = copy.Read(json["corner"], 0.35F)};
}

std::vector<Step> PieceReader::ReadRoomSteps(const JsonReader& json) const {
  std::vector<Step> steps;
  for (const JsonReader& item : ItemsOf(json)) {
    steps.push_back(ReadStep(item, room_));
    item["place"].Require(steps.back().place < Place::kAt,
                          "is relative to a piece, so it belongs in that piece's \"with\"");
  }
  return steps;
}

Piece PieceReader::ReadPiece(const std::string& name, const JsonReader& json) const {
  const bool chooses = json["one_of"].present();
  chooses ? AllowKeys(json, {"one_of", "kind", "size", "with"})
          : AllowKeys(json,
                      {"class", "kind", "size", "let", "parts", "with", "mesh", "holes", "joins"});
  json.Require(chooses || json["size"].present(), "needs a \"size\"");
  Scope own = room_;
  Piece piece = {
      .name = name,
      .kind = json["kind"].present() ? json["kind"].String() : "",
      .label = json["class"].present() ? json["class"].String() : "",
      .joins = json["joins"].BoolOr(false),
      .mesh_chance = static_cast<float>(json["mesh"].present() ? json["mesh"].Number(0, 1) : 0),
      .size = own.ReadOwnSize(json["size"]),
      .holes = own.Read(json["holes"])};
  for (const JsonReader& step : ItemsOf(json["with"])) piece.with.push_back(ReadStep(step, own));
  piece.lets = own.ReadLets(json["let"]);
  for (const JsonReader& part : ItemsOf(json["parts"])) piece.parts.push_back(ReadPart(part, own));
  if (chooses) {
    for (const auto& [other, weight] : json["one_of"].Members()) {
      piece.one_of.push_back({Find(other, weight), static_cast<float>(weight.Number(1e-6, 1e6))});
    }
    json["one_of"].Require(!piece.one_of.empty() && piece.one_of.size() <= kMaxItems,
                           absl::StrCat("must name 1 to ", kMaxItems, " pieces"));
  }
  return piece;
}

// The depths converge within as many rounds as there are levels, unless there is a cycle.
void PieceReader::CheckNesting(const std::vector<Piece>& pieces) const {
  std::vector<int> depths(pieces.size());
  for (int round = 0; round <= kMaxNesting; ++round) {
    for (size_t i = 0; i < pieces.size(); ++i) {
      const auto holds = [&](int other) { depths[i] = std::max(depths[i], depths[other] + 1); };
      for (const Choice& choice : pieces[i].one_of) holds(choice.piece);
      for (const Step& step : pieces[i].with) holds(step.piece);
      for (const Part& part : pieces[i].parts) {
        if (part.shape == Shape::kPiece) holds(part.piece);
      }
      if (depths[i] <= kMaxNesting) continue;
      return members_[i].second.Require(
          false,
          absl::StrCat("leads to a piece that holds itself, or nests over ", kMaxNesting, " deep"));
    }
  }
}

std::vector<Piece> PieceReader::ReadPieces() const {
  std::vector<Piece> pieces;
  pieces.reserve(members_.size());
  for (const auto& [name, json] : members_) pieces.push_back(ReadPiece(name, json));
  CheckNesting(pieces);
  return pieces;
}

}  // namespace sope::synth
