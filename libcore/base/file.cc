#include "base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "base/environment.h"
#include "base/error.h"

namespace tracekit {
namespace {

/// Whether a failed call is worth repeating. A parent may have left a pipe non-blocking.
bool WaitToRetry(int descriptor, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd request{.fd = descriptor, .events = event, .revents = 0};
  poll(&request, 1, -1);
  return true;
}

}  // namespace

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::OpenForReading(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) ThrowSystemError(path, "open", errno);
  return {descriptor, path};
}

File File::Duplicate(int descriptor, std::string name) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy < 0) ThrowSystemError(name, "open", errno);
  return {copy, std::move(name)};
}

File File::CreateScratch() {
  std::string name = ScratchFileName();
  std::string path = ScratchDirectory() + "/tracekit-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) ThrowSystemError(name, "create", errno);
  unlink(path.c_str());
  return {descriptor, std::move(name)};
}

size_t File::Read(std::span<char> into) {
  while (true) {
    const ssize_t count = read(descriptor_, into.data(), into.size());
    if (count >= 0) return static_cast<size_t>(count);
    if (!WaitToRetry(descriptor_, POLLIN)) ThrowSystemError(name_, "read", errno);
  }
}

size_t File::ReadAt(uint64_t offset, std::span<char> into) const {
  while (true) {
    const ssize_t count = pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (count >= 0) return static_cast<size_t>(count);
    if (errno != EINTR) ThrowSystemError(name_, "read", errno);
  }
}

void File::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno == EPIPE) {
      throw ClosedPipe();
    } else if (!WaitToRetry(descriptor_, POLLOUT)) {
      ThrowSystemError(name_, "write", errno);
    }
  }
}

void File::Close() {
  if (close(std::exchange(descriptor_, -1)) != 0) ThrowSystemError(name_, "write", errno);
}

struct stat File::Status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) ThrowSystemError(name_, "examine", errno);
  return status;
}

std::string ScratchDirectory() { return Environment("TMPDIR", "/tmp"); }

std::string ScratchFileName() { return "temporary file in " + ScratchDirectory() + " ($TMPDIR)"; }

}  // namespace tracekit
