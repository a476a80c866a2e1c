#include "exporter/commands/top_sessions.h"

#include <cstdlib>
#include <utility>

#include "exporter/cli/output.h"
#include "exporter/commands/top_player.h"
#include "exporter/views/top/keys.h"
#include "exporter/views/top/overview_screen.h"
#include "exporter/views/top/screen.h"
#include "exporter/views/top/terminal.h"

namespace accelstat::top {
namespace {

void Deliver(const Receiver::News& news, View& view) {
  for (const SnapshotPointer& snapshot : news.snapshots) {
    view.snapshot = snapshot;
    view.history.Add(*snapshot);
    ++view.received;
  }
  view.error = news.error;
  view.skipped = news.skipped;
  view.ended = news.ended;
  view.stale_for.reset();
  if (!view.recorded && view.snapshot && (news.overdue || !news.error.empty()))
    view.stale_for = news.silent_for;
}

class StreamSession final : public Session {
 public:
  StreamSession(View view, std::unique_ptr<Feed> feed, absl::Duration interval)
      : view_(std::move(view)), receiver_(std::move(feed), interval, Terminal::Wake) {}

  absl::Duration Update(int /*columns*/) override {
    Deliver(receiver_.Collect(), view_);
    return absl::Seconds(1);
  }

  std::string Draw(int columns, int rows) override { return Render(view_, columns, rows); }

  bool Handle(std::string_view key) override {
    const Request request = Press(key, view_);
    receiver_.SetPaused(view_.paused, /*step=*/request == Request::kStep);
    return request != Request::kQuit;
  }

  void Finish() override {
    if (!view_.skipped.empty()) PrintMessage(view_.skipped);
    // Local probes may have system state to restore, but a remote request is not worth waiting for.
    if (!receiver_.Stop(absl::Milliseconds(view_.origin.empty() ? 8000 : 100)))
      std::_Exit(EXIT_SUCCESS);
  }

 private:
  View view_;
  Receiver receiver_;
};

class ReplaySession final : public Session {
 public:
  ReplaySession(View view, const LineReader& lines) : view_(std::move(view)), player_(lines) {
    view_.playback.emplace();
  }

  // A graph never takes more than three quarters of a row.
  absl::Duration Update(int columns) override { return player_.Update(view_, columns * 3 / 4); }

  std::string Draw(int columns, int rows) override { return Render(view_, columns, rows); }

  bool Handle(std::string_view key) override {
    const Request request = Press(key, view_);
    if (request == Request::kSeek) player_.Seek(view_.playback->seek_distance);
    if (request == Request::kStep || request == Request::kStepBack)
      player_.Step(/*forwards=*/request == Request::kStep);
    return request != Request::kQuit;
  }

  void Finish() override {
    if (!view_.skipped.empty()) PrintMessage(view_.skipped);
  }

 private:
  View view_;
  Player player_;
};

class MachinesSession final : public Session {
 public:
  MachinesSession(Style style, std::vector<NamedFeed> feeds, absl::Duration interval)
      : machines_(std::move(feeds), interval), overview_{.style = style} {
    for (const MachineState& machine : machines_.states())
      views_.push_back({.style = style, .origin = machine.name, .one_of_several = true});
  }

  // Polls, because a frame for each snapshot would cost the square of the number of machines.
  absl::Duration Update(int /*columns*/) override {
    const std::vector<Receiver::News> news = machines_.Collect();
    for (size_t i = 0; i < news.size(); ++i) Deliver(news[i], views_[i]);
    return absl::Milliseconds(250);
  }

  std::string Draw(int columns, int rows) override {
    return opened_ ? Render(views_[overview_.machine], columns, rows)
                   : Render(overview_, machines_.states(), columns, rows);
  }

  bool Handle(std::string_view key) override {
    const Request request = opened_ ? Press(key, views_[overview_.machine]) : Press(key, overview_);
    if (request == Request::kOpen || request == Request::kBack) opened_ = request == Request::kOpen;
    return request != Request::kQuit;
  }

 private:
  Machines machines_;
  OverviewView overview_;
  std::vector<View> views_;  // Each machine's graphs fill while the overview shows.
  bool opened_ = false;
};

}  // namespace

std::unique_ptr<Session> MakeStreamSession(View view, std::unique_ptr<Feed> feed,
                                           absl::Duration interval) {
  return std::make_unique<StreamSession>(std::move(view), std::move(feed), interval);
}

std::unique_ptr<Session> MakeReplaySession(View view, const LineReader& lines) {
  return std::make_unique<ReplaySession>(std::move(view), lines);
}

std::unique_ptr<Session> MakeMachinesSession(Style style, std::vector<NamedFeed> feeds,
                                             absl::Duration interval) {
  return std::make_unique<MachinesSession>(style, std::move(feeds), interval);
}

}  // namespace accelstat::top
