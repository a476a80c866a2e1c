// What `top` shows: one stream of snapshots, a recording that can seek, or several machines.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "exporter/feed/machines.h"
#include "exporter/views/top/view.h"

namespace accelstat::top {

class Session {
 public:
  virtual ~Session() = default;

  // Takes in new snapshots. Returns how long the caller may wait for a key before the next call.
  virtual absl::Duration Update(int columns) = 0;

  // Returns the screen's lines, separated by CR LF.
  virtual std::string Draw(int columns, int rows) = 0;

  // Applies a key from SplitKeys(). Returns false if the key quits.
  virtual bool Handle(std::string_view key) = 0;

  // Is called once the terminal is restored. May end the program.
  virtual void Finish() {}
};

std::unique_ptr<Session> MakeStreamSession(View view, std::unique_ptr<Feed> feed,
                                           absl::Duration interval);

// `lines` must be at the start of a regular file.
std::unique_ptr<Session> MakeReplaySession(View view, const LineReader& lines);

std::unique_ptr<Session> MakeMachinesSession(Style style, std::vector<NamedFeed> feeds,
                                             absl::Duration interval);

}  // namespace accelstat::top
