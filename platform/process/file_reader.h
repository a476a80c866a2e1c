// Reads the files of a process that can hang, so that a hung process costs only its own figures.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"
#include "platform/os/os.h"

namespace accelstat {

// A read of `cmdline` waits for the lock on the process's memory, and a read of `fdinfo` for the
// driver's locks. Neither can be interrupted. So a helper thread reads, and is left behind if it
// takes too long. Until its read returns, reads of that process's files of the same kind fail at
// once. Thread-safe.
class ProcessFileReader {
 public:
  struct Request {
    std::string path;
    std::optional<int> pid;
    std::string process_name;
    std::optional<size_t> first_bytes;  // If not set, the whole file is read, as by ReadFile().
  };
  struct Result {
    absl::StatusOr<std::string> text;  // DeadlineExceeded if the read hangs.
    Instant time;                      // When the read ended.
  };

  // With this many threads left behind, the driver is the likelier cause. The next read that hangs
  // blocks its caller, so that the sampler marks the probe as down.
  static constexpr size_t kMaxHungReads = 8;

  explicit ProcessFileReader(std::shared_ptr<Os> os);
  ProcessFileReader(const ProcessFileReader&) = delete;
  ProcessFileReader& operator=(const ProcessFileReader&) = delete;
  ~ProcessFileReader();

  // Returns a result for each request. One call wakes the helper once, however many files it reads.
  std::vector<Result> ReadAll(const std::vector<Request>& requests);
  absl::StatusOr<std::string> Read(const Request& request);

  // Says that a process has exited, so that it is no longer named and its pid can be reused.
  void Forget(int pid);

  // Names the processes whose reads hang, if there are any.
  std::optional<Source> Diagnosis();

 private:
  struct Batch;
  struct Helper {
    std::shared_ptr<Batch> batch;
    std::thread thread;
  };
  struct HungRead {
    std::optional<Request> request;  // Empty once the process has exited.
    std::weak_ptr<Batch> batch;      // Expires when the read returns.
  };

  static void RunHelper(const std::shared_ptr<Os>& os, const std::shared_ptr<Batch>& batch);
  absl::StatusOr<Helper> TakeHelper();
  void ReadUntilOneHangs(std::vector<Request> requests, std::vector<Result>& results);
  absl::Status CheckNotHung(const Request& request);
  bool NoteHung(const Request& request, const std::shared_ptr<Batch>& batch);
  void DropReturnedReads();

  const std::shared_ptr<Os> os_;
  std::mutex mutex_;
  std::vector<Helper> idle_helpers_;
  std::vector<HungRead> hung_;
};

}  // namespace accelstat
