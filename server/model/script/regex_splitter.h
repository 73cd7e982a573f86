#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

struct pcre2_real_code_8;

namespace sope {

// Cuts UTF-8 text at both ends of every match of a pattern. Thread-safe.
class RegexSplitter {
 public:
  static absl::StatusOr<RegexSplitter> Compile(std::string_view pattern);

  // Appends the matches and the gaps between them, in order. `text` must be valid UTF-8.
  absl::Status Split(std::string_view text, std::vector<std::string_view>& pieces) const;

 private:
  explicit RegexSplitter(std::shared_ptr<pcre2_real_code_8> code) : code_(std::move(code)) {}

  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace sope
