#include <algorithm>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "platform/capture/capture_os.h"
#include "platform/os/lockstep.h"

namespace accelstat::capture {
namespace {

// What a tool has written since the last sample.
struct BufferedRun {
  std::string name;

  std::mutex mutex;
  Child::Output buffered;
  Child::Output released;  // Stored in the capture, and not yet passed to the supervisor.

  // Releases only whole lines, so that redaction never sees half a value.
  Child::Output ReleaseLines() {
    const std::lock_guard lock(mutex);
    Child::Output lines{.ending = std::exchange(buffered.ending, std::nullopt)};
    for (const auto stream : {&Child::Output::out, &Child::Output::errors}) {
      const size_t end = lines.ending ? std::string::npos : (buffered.*stream).rfind('\n') + 1;
      lines.*stream = (buffered.*stream).substr(0, end);
      (buffered.*stream).erase(0, end);
    }
    released.out += lines.out;
    released.errors += lines.errors;
    if (lines.ending) released.ending = lines.ending;
    return lines;
  }
};

class BufferedChild final : public Child {
 public:
  BufferedChild(std::unique_ptr<Child> child, std::shared_ptr<BufferedRun> run)
      : child_(std::move(child)), run_(std::move(run)) {}

  Output Poll(absl::Duration /*timeout*/) override {
    constexpr size_t kMaxBufferedBytes = size_t{64} << 20U;
    const Output output = child_ ? child_->Poll(absl::ZeroDuration()) : Output();
    if (output.ending) child_.reset();
    const std::lock_guard lock(run_->mutex);
    Output& buffered = run_->buffered;
    if (buffered.out.size() < kMaxBufferedBytes) buffered.out += output.out;
    if (buffered.errors.size() < kMaxBufferedBytes) buffered.errors += output.errors;
    if (output.ending) buffered.ending = output.ending;
    return std::exchange(run_->released, {});
  }

 private:
  std::unique_ptr<Child> child_;
  std::shared_ptr<BufferedRun> run_;
};

using Recorder = std::function<void(const std::string& request, Response response)>;

class RecordingNode final : public DeviceNode {
 public:
  RecordingNode(std::unique_ptr<DeviceNode> node, std::string path, Recorder record)
      : node_(std::move(node)), path_(std::move(path)), record_(std::move(record)) {}

  absl::Status Ioctl(uint32_t request, void* argument, Results results) override {
    Response response{node_->Ioctl(request, argument, results)};
    for (const std::span<std::byte> result : results)
      response.text.append(reinterpret_cast<const char*>(result.data()), result.size());
    record_(IoctlRequest(path_, request, response.text.size()), response);
    return response.status;
  }

 private:
  std::unique_ptr<DeviceNode> node_;
  std::string path_;
  Recorder record_;
};

class RecordingPerf final : public PerfGroup {
 public:
  RecordingPerf(std::unique_ptr<PerfGroup> group, std::string subject, Recorder record)
      : group_(std::move(group)), subject_(std::move(subject)), record_(std::move(record)) {}

  absl::StatusOr<std::vector<uint64_t>> Read() override {
    absl::StatusOr<std::vector<uint64_t>> values = group_->Read();
    record_("counters " + subject_,
            {values.status(), values.ok() ? absl::StrJoin(*values, " ") : ""});
    return values;
  }

 private:
  std::unique_ptr<PerfGroup> group_;
  std::string subject_;
  Recorder record_;
};

class CapturingOsImpl final : public CapturingOs {
 public:
  explicit CapturingOsImpl(std::shared_ptr<Os> os) : os_(std::move(os)) {
    capture_.samples.push_back({os_->Now(), os_->WallTime()});
  }

  Capture Kept() override {
    const std::lock_guard lock(mutex_);
    return capture_;
  }

  Lockstep* lockstep() override { return &lockstep_; }

  void BeginSample() override {
    lockstep_.Sync();
    std::unique_lock lock(mutex_);
    if (!std::exchange(begun_, true)) return;
    capture_.samples.push_back({os_->Now(), os_->WallTime()});
    const std::vector<std::shared_ptr<BufferedRun>> runs = runs_;
    lock.unlock();
    for (const std::shared_ptr<BufferedRun>& run : runs) {
      Child::Output output = run->ReleaseLines();
      if (!output.out.empty()) Record("output " + run->name, {{}, output.out});
      if (!output.errors.empty()) Record("errors " + run->name, {{}, output.errors});
      if (output.ending) Record("ending " + run->name, {{}, *output.ending});
    }
    lockstep_.Sync();
  }

  absl::StatusOr<std::string> Read(const std::string& path, size_t offset, size_t length) override {
    return RecordText(ReadRequest(path, offset), os_->Read(path, offset, length));
  }
  absl::StatusOr<std::vector<std::string>> List(const std::string& path) override {
    return Kept("list " + path, os_->List(path), [](std::vector<std::string> names) {
      std::sort(names.begin(), names.end());
      return absl::StrJoin(names, "\n") + (names.empty() ? "" : "\n");
    });
  }
  absl::StatusOr<std::string> ReadLink(const std::string& path) override {
    return RecordText("link " + path, os_->ReadLink(path));
  }
  absl::Status CheckAccess(const std::string& path) override {
    return RecordStatus("access " + path, os_->CheckAccess(path));
  }
  absl::StatusOr<std::string> Drain(const std::string& path, size_t length) override {
    return RecordText("drain " + path, os_->Drain(path, length));
  }
  absl::Status Write(const std::string& path, std::string_view text) override {
    return RecordStatus("write " + path, os_->Write(path, text));
  }
  absl::Status MakeFolder(const std::string& path) override {
    return RecordStatus("make " + path, os_->MakeFolder(path));
  }
  absl::Status RemoveFolder(const std::string& path) override {
    return RecordStatus("remove " + path, os_->RemoveFolder(path));
  }
  absl::StatusOr<std::string> DeviceNumber(const std::string& path) override {
    return RecordText("number " + path, os_->DeviceNumber(path));
  }

  absl::StatusOr<std::unique_ptr<DeviceNode>> OpenNode(const std::string& path) override {
    absl::StatusOr<std::unique_ptr<DeviceNode>> node = os_->OpenNode(path);
    if (!RecordStatus("open " + path, node.status()).ok()) return node;
    return std::make_unique<RecordingNode>(*std::move(node), path, recorder_);
  }
  absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(
      uint32_t type, int cpu, const std::vector<uint64_t>& configs) override {
    const std::string subject = PerfSubject(type, cpu, configs);
    absl::StatusOr<std::unique_ptr<PerfGroup>> group = os_->OpenPerf(type, cpu, configs);
    if (!RecordStatus("perf " + subject, group.status()).ok()) return group;
    return std::make_unique<RecordingPerf>(*std::move(group), subject, recorder_);
  }

  absl::StatusOr<std::unique_ptr<Child>> Start(const ChildSpec& spec) override {
    return Buffer(spec.program, os_->Start(spec));
  }
  std::unique_ptr<Child> StandardInput() override { return *Buffer("-", os_->StandardInput()); }
  std::optional<std::string> FindProgram(const std::string& folder,
                                         const std::string& name) override {
    std::optional<std::string> path = os_->FindProgram(folder, name);
    Record("program " + name, {{}, path.value_or("")});
    return path;
  }
  std::string Variable(const std::string& name) override {
    return *RecordText("variable " + name, os_->Variable(name));
  }
  absl::StatusOr<ValueTree> Query(const LibraryQuery& request) override {
    return Kept(LibraryRequest(request), os_->Query(request), FormatPlist);
  }

  Instant Now() override {
    const std::lock_guard lock(mutex_);
    return capture_.samples.back().now;
  }
  absl::Time WallTime() override {
    const std::lock_guard lock(mutex_);
    return capture_.samples.back().wall_time;
  }
  bool IsRoot() override { return Fact("root", os_->IsRoot()); }
  bool IsMac() override { return Fact("mac", os_->IsMac()); }
  int TicksPerSecond() override { return Fact("ticks_per_second", os_->TicksPerSecond()); }
  int PageBytes() override { return Fact("page_bytes", os_->PageBytes()); }
  std::optional<int> OwnPid() override {
    Fact("own_pid", os_->OwnPid().value_or(0));
    return os_->OwnPid();
  }
  absl::StatusOr<absl::Duration> CpuClock(int pid) override {
    return Kept(absl::StrCat("cpu_clock ", pid), os_->CpuClock(pid),
                [](absl::Duration time) { return absl::StrCat(absl::ToInt64Nanoseconds(time)); });
  }

 private:
  // Keeps the first response in a sample, unless a later one extends it.
  void Record(const std::string& request, Response response) {
    const std::lock_guard lock(mutex_);
    const auto [kept, is_first] = capture_.samples.back().responses.try_emplace(request, response);
    if (!is_first && kept->second.status.ok() && response.status.ok() &&
        response.text.starts_with(kept->second.text)) {
      kept->second = std::move(response);
    }
  }

  template <typename Value, typename ToText>
  absl::StatusOr<Value> Kept(const std::string& request, absl::StatusOr<Value> value,
                             ToText to_text) {
    Record(request, {value.status(), value.ok() ? to_text(*value) : ""});
    return value;
  }
  absl::StatusOr<std::string> RecordText(const std::string& request,
                                         absl::StatusOr<std::string> text) {
    Record(request, {text.status(), text.value_or("")});
    return text;
  }
  absl::Status RecordStatus(const std::string& request, absl::Status status) {
    Record(request, {status});
    return status;
  }
  template <typename Number>
  Number Fact(const char* name, Number value) {
    Record(absl::StrCat("fact ", name), {{}, absl::StrCat(int{value})});
    return value;
  }

  absl::StatusOr<std::unique_ptr<Child>> Buffer(const std::string& program,
                                                absl::StatusOr<std::unique_ptr<Child>> child) {
    const auto run = std::make_shared<BufferedRun>();
    {
      const std::lock_guard lock(mutex_);
      run->name = RunName(program, starts_);
      runs_.push_back(run);
    }
    if (!RecordStatus("start " + run->name, child.status()).ok()) return child;
    return std::make_unique<BufferedChild>(*std::move(child), run);
  }

  const std::shared_ptr<Os> os_;
  const Recorder recorder_ = [this](const std::string& request, Response response) {
    Record(request, std::move(response));
  };
  std::mutex mutex_;
  Capture capture_;
  Lockstep lockstep_;
  bool begun_ = false;
  std::map<std::string, int> starts_;
  std::vector<std::shared_ptr<BufferedRun>> runs_;
};

}  // namespace

std::shared_ptr<CapturingOs> MakeCapturingOs(std::shared_ptr<Os> os) {
  return std::make_shared<CapturingOsImpl>(std::move(os));
}

}  // namespace accelstat::capture
