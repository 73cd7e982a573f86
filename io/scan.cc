#include "io/scan.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/mapped_file.h"
#include "core/status_macros.h"
#include "io/file.h"

namespace sope {
namespace {

struct Reader {
  std::string_view extension;
  absl::StatusOr<Scan> (*parse)(std::string_view file);
};

constexpr auto kReaders = std::to_array<Reader>({{".ply", ParsePly}, {".pcd", ParsePcd}});

absl::StatusOr<Scan> Parse(std::string_view extension, std::string_view file) {
  const auto* reader = std::ranges::find(kReaders, extension, &Reader::extension);
  if (reader == kReaders.end()) {
    std::string message = "not a kind of scan that sope reads; the name must end in one of";
    for (const Reader& known : kReaders) absl::StrAppend(&message, " ", known.extension);
    return absl::InvalidArgumentError(message);
  }
  if (file.empty()) return absl::InvalidArgumentError("the file is empty");
  return reader->parse(file);
}

}  // namespace

absl::StatusOr<Scan> ReadScan(const std::filesystem::path& path) {
  SOPE_ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(path));
  absl::StatusOr<Scan> scan = Parse(absl::AsciiStrToLower(path.extension().string()), file.text());
  if (!scan.ok()) return InFile(path, scan.status());
  return scan;
}

}  // namespace sope
