#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace sope {

// Checks a flag whose value is a real number. CLI11's own ranges let NaN through.
inline CLI::Validator Between(double least, double most) {
  const std::string range = absl::StrCat("from ", least, " to ", most);
  const auto check = [=](const std::string& text) -> std::string {
    double value = 0;
    if (absl::SimpleAtod(text, &value) && value >= least && value <= most) return "";
    return absl::StrCat("'", text, "' is not a number ", range);
  };
  return {check, range};
}

}  // namespace sope
