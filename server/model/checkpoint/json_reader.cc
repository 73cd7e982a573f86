#include "server/model/checkpoint/json_reader.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sope {

struct JsonReader::Document {
  std::string file_name;
  nlohmann::json root;
  nlohmann::json missing;
  absl::Status status;
};

JsonReader JsonReader::Parse(std::string_view text, std::string_view file_name) {
  auto document = std::make_shared<Document>();
  document->file_name = file_name;
  document->root = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  JsonReader reader(document, &document->root, "");
  reader.Require(document->root.is_object(), "is not a whole JSON object");
  return reader;
}

absl::Status JsonReader::status() const { return document_->status; }

JsonReader JsonReader::operator[](std::string_view key) const {
  if (!value_->is_object()) Expected("an object");
  const auto found = value_->find(key);
  return Member(key, found == value_->end() ? document_->missing : *found);
}

JsonReader JsonReader::Member(std::string_view key, const nlohmann::json& value) const {
  return {document_, &value, absl::StrCat(path_, path_.empty() ? "" : ".", key)};
}

bool JsonReader::present() const { return !value_->is_null(); }

bool JsonReader::is_string() const { return value_->is_string(); }

int64_t JsonReader::Int64(int64_t min, int64_t max) const {
  if (value_->is_number_integer()) {
    const auto value = value_->get<int64_t>();
    const bool wrapped = value < 0 && value_->is_number_unsigned();
    if (!wrapped && value >= min && value <= max) return value;
  }
  Expected(min == max ? absl::StrCat(min) : absl::StrCat("an integer from ", min, " to ", max));
  return min;
}

double JsonReader::Number(double min, double max) const {
  if (value_->is_number()) {
    const auto value = value_->get<double>();
    if (value >= min && value <= max) return value;
  }
  Expected(absl::StrCat("a number from ", min, " to ", max));
  return min;
}

bool JsonReader::BoolOr(bool fallback) const {
  if (value_->is_boolean()) return value_->get<bool>();
  if (present()) Expected("true or false");
  return fallback;
}

std::string JsonReader::String() const {
  if (value_->is_string()) return value_->get<std::string>();
  Expected("a string");
  return "";
}

std::string JsonReader::OneOf(std::initializer_list<std::string_view> supported) const {
  std::string value = String();
  if (std::ranges::find(supported, value) != supported.end()) return value;
  Require(false, absl::StrCat("is \"", value.substr(0, 64), "\", which is not supported; use ",
                              absl::StrJoin(supported, " or ")));
  return std::string(*supported.begin());
}

std::vector<JsonReader> JsonReader::Items(size_t min, size_t max) const {
  std::vector<JsonReader> items;
  if (!value_->is_array() || value_->size() < min || value_->size() > max) {
    Expected(absl::StrCat("a list of ", min, min == max ? "" : absl::StrCat(" to ", max)));
    items.assign(min, {document_, &document_->missing, path_});
    return items;
  }
  items.reserve(value_->size());
  for (const nlohmann::json& item : *value_) {
    items.push_back({document_, &item, absl::StrCat(path_, "[", items.size(), "]")});
  }
  return items;
}

std::vector<std::pair<std::string, JsonReader>> JsonReader::Members() const {
  std::vector<std::pair<std::string, JsonReader>> members;
  if (!value_->is_object()) {
    Expected("an object");
    return members;
  }
  members.reserve(value_->size());
  for (const auto& member : value_->items()) {
    members.emplace_back(member.key(), Member(member.key(), member.value()));
  }
  return members;
}

void JsonReader::Require(bool condition, std::string_view complaint) const {
  if (condition || !document_->status.ok()) return;
  document_->status = absl::InvalidArgumentError(
      absl::StrCat(document_->file_name, path_.empty() ? "" : ": ", path_, " ", complaint));
}

void JsonReader::RequireOff() const {
  const bool off = value_->is_string()    ? String().empty()
                   : value_->is_boolean() ? !value_->get<bool>()
                                          : !present();
  Require(off, "is not supported");
}

void JsonReader::Expected(std::string_view what) const {
  Require(false, absl::StrCat(present() ? "must be " : "is missing; it must be ", what));
}

}  // namespace sope
