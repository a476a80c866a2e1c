// Borrows the terminal, and gives it back as it was however we end, short of SIGKILL. FTXUI's own
// loop will not do: it leaves the cursor in another shape, and wakes a hundred times a second.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "ftxui/component/event.hpp"
#include "ftxui/component/receiver.hpp"
#include "ftxui/component/task.hpp"
#include "ftxui/component/terminal_input_parser.hpp"

namespace accelstat::top {

// Only one may exist.
class Terminal {
 public:
  static absl::StatusOr<std::unique_ptr<Terminal>> Take();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // Ends a Wait(). Safe on any thread, and in a signal handler.
  static void Wake();

  // Columns and rows.
  std::pair<int, int> Size() const;

  // Writes the lines that differ from the last frame's.
  void Draw(const std::string& frame);

  // Waits for keys, a resize, Wake(), input on `other`, or a second. Nothing if the terminal is
  // gone.
  std::optional<std::vector<ftxui::Event>> Wait(int other);

 private:
  Terminal();

  ftxui::Receiver<ftxui::Task> events_ = ftxui::MakeReceiver<ftxui::Task>();
  ftxui::TerminalInputParser parser_;
  std::vector<std::string> shown_;
};

}  // namespace accelstat::top
