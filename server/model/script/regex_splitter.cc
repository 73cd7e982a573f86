#include "server/model/script/regex_splitter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace sope {
namespace {

PCRE2_SPTR Units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

absl::Status PatternError(int code) {
  std::array<char, 256> message = {};
  pcre2_get_error_message(code, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  return absl::InvalidArgumentError(
      absl::StrCat("the tokenizer's Split pattern failed: ", message.data()));
}

}  // namespace

absl::StatusOr<RegexSplitter> RegexSplitter::Compile(std::string_view pattern) {
  // PCRE2's \s also takes U+180E, which Unicode and the `tokenizers` package do not.
  const std::string strict = absl::StrReplaceAll(
      pattern,
      {{R"(\\)", R"(\\)"}, {R"(\s)", R"(\p{White_Space})"}, {R"(\S)", R"(\P{White_Space})"}});
  int error = 0;
  PCRE2_SIZE error_offset = 0;
  pcre2_code* code =
      pcre2_compile(Units(strict), strict.size(), PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C,
                    &error, &error_offset, nullptr);
  if (code == nullptr) return PatternError(error);
  return RegexSplitter(std::shared_ptr<pcre2_code>(code, pcre2_code_free));
}

absl::Status RegexSplitter::Split(std::string_view text,
                                  std::vector<std::string_view>& pieces) const {
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  size_t done = 0;
  const auto cut = [&](size_t at) {
    if (at > done) pieces.push_back(text.substr(done, at - done));
    done = at;
  };
  while (done < text.size()) {
    const int result = pcre2_match(code_.get(), Units(text), text.size(), done,
                                   PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, match.get(), nullptr);
    if (result == PCRE2_ERROR_NOMATCH) break;
    if (result < 0) return PatternError(result);
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match.get());
    cut(ends[0]);
    cut(ends[1]);
  }
  cut(text.size());
  return absl::OkStatus();
}

}  // namespace sope
