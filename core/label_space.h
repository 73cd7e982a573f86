// What sope knows about each object class. docs/reference/labels.md describes the file that it is
// read from.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sope {

// What an object faces away from.
enum class FrontCue : uint8_t {
  kNone,       // It has no front.
  kBackrest,   // Its backrest, as a seat does.
  kHeadboard,  // Its headboard, which is on a short side.
  kWall,       // The wall behind it. Failing that, it faces the open floor.
};

// A log-normal distribution of the height of an object's top above the floor.
struct UsualHeight {
  double metres = 0;     // The median.
  double spread = 0;     // The standard deviation of the logarithm.
  double low_share = 0;  // The share of objects that are only as high as a seat instead.
};

// A class's vote for the kind of the room that it is in.
struct RoomVote {
  std::string voter;  // The class that states the vote, or else the most distant ancestor.
  std::string kind;
  int weight = 0;
};

// A class's own properties, and those that it inherits.
struct ClassInfo {
  std::string kind_of;  // The class that it is reported as, if it is only a kind of that class.
  bool opens = false;
  bool supports = false;
  bool seats = false;
  FrontCue front = FrontCue::kNone;
  bool open_below = false;     // Objects within its box are under it, and not in it.
  bool generic_shape = false;  // A crate or a rack passes for it at some scale.
  bool transient = false;      // It comes and goes by itself, as a person does.
  double door_swing_m = 0;     // How far its open door stands out.
  std::optional<UsualHeight> usual_height;
  RoomVote room;
};

// Immutable, and so thread-safe.
class LabelSpace {
 public:
  using Classes = std::map<std::string, ClassInfo, std::less<>>;

  LabelSpace() = default;  // It knows no class.
  LabelSpace(Classes classes, std::vector<std::string> writing_order)
      : classes_(std::move(classes)), writing_order_(std::move(writing_order)) {}

  // Returns null if no class has exactly this name.
  [[nodiscard]] const ClassInfo* Find(std::string_view label) const;

  // A label that is not listed is looked up by its last word, so a "file_cabinet" is a cabinet. If
  // that is not listed either, it has no properties.
  [[nodiscard]] const ClassInfo& Lookup(std::string_view label) const;

  // The class that `name` is a kind of, or else `name` itself.
  [[nodiscard]] std::string_view ClassOf(std::string_view name) const;

  // The order in which training teaches a model to write these classes. Others follow them.
  [[nodiscard]] const std::vector<std::string>& writing_order() const { return writing_order_; }

 private:
  Classes classes_;
  std::vector<std::string> writing_order_;
  ClassInfo unknown_;
};

}  // namespace sope
