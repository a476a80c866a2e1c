// Puts the terminal in full-screen mode, and restores it on any exit but SIGKILL. FTXUI's own loop
// is not used, because it changes the cursor's shape and wakes a hundred times a second.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace accelstat::top {

// Only one instance may exist.
class Terminal {
 public:
  static absl::StatusOr<std::unique_ptr<Terminal>> Take();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // Makes Wait() return. Safe on any thread, and in a signal handler.
  static void Wake();

  // Returns the number of columns and rows.
  std::pair<int, int> Size() const;

  // Writes the lines that differ from the last frame's.
  void Draw(const std::string& frame);

  // Waits up to `longest` for keys, a resize, Wake() or input on the descriptor `other`. Returns
  // the bytes that were typed, or nothing if the terminal has closed.
  std::optional<std::string> Wait(int other, absl::Duration longest);

 private:
  Terminal() = default;

  std::vector<std::string> shown_;
};

}  // namespace accelstat::top
