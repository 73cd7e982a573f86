#include "server/model/script/prompt.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/script.h"

namespace sope {
namespace {

void AppendDataclass(std::string* text, const EntitySchema& schema) {
  absl::StrAppend(text, "@dataclass\nclass ", schema.type, ":");
  if (!schema.tag.empty()) absl::StrAppend(text, "\n    ", schema.tag, ": str");
  for (const ScriptField& field : schema.fields) {
    absl::StrAppend(text, "\n    ", field.name, ": int");
  }
}

}  // namespace

absl::StatusOr<Task> ParseTask(std::string_view name) {
  if (name == "all") return Task{};
  if (name == "arch") return Task{.boxes = false};
  if (name == "object") return Task{.layout = false};
  return absl::InvalidArgumentError(
      absl::StrCat("there is no task \"", name, "\"; use all, arch or object"));
}

std::string PromptText(Task task, std::span<const std::string> categories) {
  std::vector<std::string> wanted;
  if (task.layout) wanted.emplace_back("walls, doors, windows");
  if (task.boxes) wanted.push_back(categories.empty() ? "boxes" : absl::StrJoin(categories, ", "));
  return absl::StrCat(
      "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n"
      "<|im_start|>user\n<|point_start|><|point_pad|><|point_end|>Detect ",
      absl::StrJoin(wanted, ", "), ". The reference code is as followed: ",
      absl::StrJoin(kScriptSchema, "\n\n", AppendDataclass), "<|im_end|>\n<|im_start|>assistant\n");
}

}  // namespace sope
