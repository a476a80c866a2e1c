#include "tests/nvml/state.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace accelstat::nvml {

std::array<char, PATH_MAX> PathBesideLibrary(const char* name) {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&PathBesideLibrary), &library) == 0) std::abort();
  const int length = static_cast<int>(std::strrchr(library.dli_fname, '/') - library.dli_fname);
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%.*s/%s", length, library.dli_fname, name);
  return path;
}

Line::Line(const char* subject, const char* key, const char* key_suffix) {
  const int file = open(PathBesideLibrary("state").data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  const ssize_t size = read(file, file_.data(), file_.size());
  close(file);
  if (size < 0 || size == static_cast<ssize_t>(file_.size())) std::abort();
  file_[size] = 0;

  std::array<char, 256> start{};
  const int length =
      std::snprintf(start.data(), start.size(), "\n%s %s%s:", subject, key, key_suffix);
  next_ = std::strstr(file_.data(), start.data());
  if (next_ == nullptr) return;
  next_ += length;
  next_[std::strcspn(next_, "\n")] = 0;
}

double Line::Real() {
  if (!has_more()) return 0;
  const char* const start = next_;
  const double number = std::strtod(start, &next_);
  if (next_ == start) std::abort();  // The simulator wrote something that is no number.
  return number;
}

}  // namespace accelstat::nvml
