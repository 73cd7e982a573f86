#include "io/file.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace sope {
namespace {

namespace fs = std::filesystem;

absl::Status LastError(const fs::path& path) { return absl::ErrnoToStatus(errno, path.string()); }

bool Write(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  return file.good();
}

}  // namespace

absl::Status WriteFileAtomically(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) return Write(path, bytes) ? absl::OkStatus() : LastError(path);

  static std::atomic<int> drafts = 0;
  const fs::path target = fs::exists(path, ignored) ? fs::canonical(path, ignored) : path;
  const fs::path draft = target.parent_path() / absl::StrCat(".sope-", getpid(), "-", drafts++);
  if (Write(draft, bytes) && std::rename(draft.c_str(), target.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status status = LastError(path);
  fs::remove(draft, ignored);
  return status;
}

absl::Status InFile(const fs::path& path, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(path.string(), ": ", status.message())};
}

}  // namespace sope
