// Reads the file `state` beside the stand-in library, which tests/simulator/nvml.py writes. Each
// line is a subject, a key and numbers. The subject is `nvml`, a GPU's index, or INDEX/INSTANCE
// under MIG.
//
// The stand-in uses only the C library, so that unloading it leaves nothing behind.
#pragma once

#include <array>
#include <climits>

namespace accelstat::nvml {

// Returns the path of a file in the library's own folder.
std::array<char, PATH_MAX> PathBesideLibrary(const char* name);

// The rest of one line, as it was when the line was looked up.
class Line {
 public:
  Line(const char* subject, const char* key, const char* key_suffix = "");
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;

  bool exists() const { return next_ != nullptr; }
  bool has_more() const { return exists() && *next_ != 0; }
  const char* text() const { return next_ + 1; }

  // Takes the next number. After the last one it returns 0.
  double Real();
  template <typename Integer>
  Integer Next() {
    return static_cast<Integer>(static_cast<long long>(Real()));
  }

 private:
  std::array<char, 1U << 15U> file_;
  char* next_ = nullptr;
};

}  // namespace accelstat::nvml
