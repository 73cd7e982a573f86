#include "core/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace sope {

absl::StatusOr<MappedFile> MappedFile::Open(const std::filesystem::path& path) {
  const auto failure = [&path] {
    const int cause = errno;
    return absl::ErrnoToStatus(cause, absl::StrCat("cannot read ", path.string()));
  };
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return failure();
  const absl::Cleanup closer = [descriptor] { close(descriptor); };

  struct stat info = {};
  if (fstat(descriptor, &info) != 0) return failure();
  if (!S_ISREG(info.st_mode)) {
    return absl::InvalidArgumentError(absl::StrCat(path.string(), " is not a regular file"));
  }
  if (info.st_size == 0) return MappedFile(nullptr, 0);
  void* data = mmap(nullptr, info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (data == MAP_FAILED) return failure();
  return MappedFile(static_cast<char*>(data), info.st_size);
}

void MappedFile::ReleasePages() const {
  if (data_) madvise(data_.get(), text().size(), MADV_DONTNEED);
}

void MappedFile::Unmap::operator()(char* data) const { munmap(data, size); }

}  // namespace sope
