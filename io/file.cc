#include "io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "absl/cleanup/cleanup.h"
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

absl::StatusOr<FileBytes> FileBytes::Open(const fs::path& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return LastError(path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat facts = {};
  if (fstat(file, &facts) != 0) return LastError(path);
  if (!S_ISREG(facts.st_mode)) {
    return InFile(path, absl::InvalidArgumentError("not a regular file"));
  }
  const size_t size = facts.st_size;
  if (size == 0) return FileBytes(nullptr, 0);
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (data == MAP_FAILED) return LastError(path);
  return FileBytes({static_cast<char*>(data), [size](char* at) { munmap(at, size); }}, size);
}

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
