#include "platform/process/file_reader.h"

#include <chrono>
#include <condition_variable>
#include <exception>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

using SteadyClock = std::chrono::steady_clock;

// Three processes can start to hang in one read before the sampler marks the probe as stuck.
constexpr std::chrono::milliseconds kHungAfter(500);

// Returns the same text for all the fdinfo files of one process.
std::string_view WithoutDescriptorNumber(std::string_view path) {
  return path.substr(0, path.find_last_not_of("0123456789") + 1);
}

absl::Status HangOf(const ProcessFileReader::Request& request) {
  return absl::DeadlineExceededError(absl::StrCat(request.process_name, " (pid ",
                                                  request.pid.value_or(0), "): a read of ",
                                                  request.path, " has not returned"));
}

absl::StatusOr<std::string> ReadRequested(Os& os, const ProcessFileReader::Request& request) {
  try {
    return request.first_bytes ? os.Read(request.path, 0, *request.first_bytes)
                               : ReadFile(os, request.path);
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("cannot read ", request.path, ": ", error.what()));
  }
}

}  // namespace

// What a caller shares with its helper thread.
struct ProcessFileReader::Batch {
  bool done() const { return results.size() == requests.size(); }

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Request> requests;
  std::vector<Result> results;
  std::optional<SteadyClock::time_point> reading_since;
  bool dismissed = false;  // The thread is to end.
};

ProcessFileReader::ProcessFileReader(std::shared_ptr<Os> os) : os_(std::move(os)) {}

ProcessFileReader::~ProcessFileReader() {
  for (Helper& helper : idle_helpers_) {
    {
      const std::lock_guard lock(helper.batch->mutex);
      helper.batch->dismissed = true;
    }
    helper.batch->changed.notify_one();
    helper.thread.join();
  }
}

void ProcessFileReader::RunHelper(const std::shared_ptr<Os>& os,
                                  const std::shared_ptr<Batch>& batch) {
  while (true) {
    std::unique_lock lock(batch->mutex);
    batch->changed.wait(lock, [&] { return batch->dismissed || !batch->done(); });
    while (!batch->dismissed && !batch->done()) {
      const Request& request = batch->requests[batch->results.size()];
      batch->reading_since = SteadyClock::now();
      lock.unlock();
      Result result{ReadRequested(*os, request), os->Now()};
      lock.lock();
      batch->reading_since.reset();
      batch->results.push_back(std::move(result));
    }
    if (batch->dismissed) return;
    lock.unlock();
    batch->changed.notify_one();
  }
}

// A new thread inherits the capabilities that the probe's thread has raised.
absl::StatusOr<ProcessFileReader::Helper> ProcessFileReader::TakeHelper() {
  const std::lock_guard lock(mutex_);
  if (!idle_helpers_.empty()) {
    Helper helper = std::move(idle_helpers_.back());
    idle_helpers_.pop_back();
    return helper;
  }
  try {
    const auto batch = std::make_shared<Batch>();
    return Helper{batch, std::thread(RunHelper, os_, batch)};
  } catch (const std::system_error& error) {
    return absl::ResourceExhaustedError(
        absl::StrCat("cannot start a thread to read the files of processes: ", error.what()));
  }
}

// Appends at least one result.
void ProcessFileReader::ReadUntilOneHangs(std::vector<Request> requests,
                                          std::vector<Result>& results) {
  absl::StatusOr<Helper> helper = TakeHelper();
  if (!helper.ok()) {
    results.resize(results.size() + requests.size(), {helper.status(), os_->Now()});
    return;
  }
  Batch& batch = *helper->batch;
  std::unique_lock lock(batch.mutex);
  batch.requests = std::move(requests);
  batch.results.clear();
  lock.unlock();
  batch.changed.notify_one();
  lock.lock();
  while (!batch.changed.wait_for(lock, kHungAfter / 5, [&] { return batch.done(); })) {
    if (batch.reading_since && SteadyClock::now() - *batch.reading_since >= kHungAfter &&
        NoteHung(batch.requests[batch.results.size()], helper->batch)) {
      break;
    }
  }
  for (Result& result : batch.results) results.push_back(std::move(result));
  if (!batch.done()) {
    results.push_back({HangOf(batch.requests[batch.results.size()]), os_->Now()});
    batch.dismissed = true;
    helper->thread.detach();
    return;
  }
  lock.unlock();
  const std::lock_guard idle_lock(mutex_);
  idle_helpers_.push_back(*std::move(helper));
}

std::vector<ProcessFileReader::Result> ProcessFileReader::ReadAll(
    const std::vector<Request>& requests) {
  std::vector<Result> results;
  results.reserve(requests.size());
  while (results.size() < requests.size()) {
    const auto first = requests.begin() + std::ssize(results);
    auto end = first;
    absl::Status hang;
    while (end != requests.end() && (hang = CheckNotHung(*end)).ok()) ++end;
    if (end == first) {
      results.push_back({hang, os_->Now()});
    } else {
      ReadUntilOneHangs({first, end}, results);
    }
  }
  return results;
}

absl::StatusOr<std::string> ProcessFileReader::Read(const Request& request) {
  return std::move(ReadAll({request}).front().text);
}

void ProcessFileReader::DropReturnedReads() {
  std::erase_if(hung_, [](const HungRead& read) { return read.batch.expired(); });
}

absl::Status ProcessFileReader::CheckNotHung(const Request& request) {
  const std::lock_guard lock(mutex_);
  DropReturnedReads();
  for (const HungRead& read : hung_) {
    if (read.request &&
        WithoutDescriptorNumber(read.request->path) == WithoutDescriptorNumber(request.path)) {
      return HangOf(*read.request);
    }
  }
  return absl::OkStatus();
}

// Returns false if no more threads may be left behind.
bool ProcessFileReader::NoteHung(const Request& request, const std::shared_ptr<Batch>& batch) {
  const std::lock_guard lock(mutex_);
  DropReturnedReads();
  if (hung_.size() >= kMaxHungReads) return false;
  hung_.push_back({request, batch});
  return true;
}

void ProcessFileReader::Forget(int pid) {
  const std::lock_guard lock(mutex_);
  for (HungRead& read : hung_) {
    if (read.request && read.request->pid == pid) read.request.reset();
  }
}

std::optional<Source> ProcessFileReader::Diagnosis() {
  const std::lock_guard lock(mutex_);
  DropReturnedReads();
  std::vector<std::string> hangs;
  for (const HungRead& read : hung_) {
    if (read.request) hangs.emplace_back(HangOf(*read.request).message());
  }
  if (hangs.empty()) return std::nullopt;
  return Source{.name = std::string(kHungProcessesSource),
                .state = SourceState::kFailing,
                .detail = absl::StrJoin(hangs, "; "),
                .cure =
                    "The other processes are still read. To see where a process hangs: "
                    "sudo cat /proc/PID/stack"};
}

}  // namespace accelstat
