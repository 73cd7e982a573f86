#include "io/lines.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace sope {
namespace {

constexpr auto kIsBlank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };

}  // namespace

LineReader::LineReader(std::string_view file) : rest_(absl::StripPrefix(file, "\xEF\xBB\xBF")) {
  const size_t end = rest_.find_first_of("\r\n");
  const std::string_view ending =
      end == std::string_view::npos ? ""
                                    : rest_.substr(end, rest_.find_first_not_of("\r\n", end) - end);
  if (!ending.empty() && !absl::StrContains(ending, '\n')) line_end_ = '\r';
}

std::string_view LineReader::NextText() {
  while (!rest_.empty()) {
    const std::string_view line = rest_.substr(0, rest_.find(line_end_));
    Skip(std::min(line.size() + 1, rest_.size()));
    ++line_;
    if (!std::ranges::all_of(line, kIsBlank)) return line;
  }
  return {};
}

absl::Status LineReader::ErrorAtLine(std::string_view message) const {
  return absl::InvalidArgumentError(absl::StrCat("line ", line_, ": ", message));
}

void SplitAtBlanks(std::string_view line, std::vector<std::string_view>& words) {
  words.clear();
  for (const char* at = line.begin(); at != line.end();) {
    const char* start = std::find_if_not(at, line.end(), kIsBlank);
    at = std::find_if(start, line.end(), kIsBlank);
    if (at != start) words.emplace_back(start, at);
  }
}

bool ParseNumber(std::string_view word, double& value) {
  if (word.starts_with('+')) word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc() && end == word.end();
}

bool EndsInMidLine(std::string_view file) { return !file.ends_with('\n') && !file.ends_with('\r'); }

std::string Quoted(std::string_view word) {
  return absl::StrCat("'", absl::CHexEscape(word.substr(0, 40)), "'");
}

}  // namespace sope
