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
struct HeldRun {
  std::string name;

  std::mutex mutex;
  Child::Output held;
  Child::Output released;  // Stored in the capture, and not yet passed to the supervisor.

  // Only whole lines, so that masking never sees half a value.
  Child::Output ReleaseLines() {
    const std::lock_guard lock(mutex);
    Child::Output lines{.ending = std::exchange(held.ending, std::nullopt)};
    for (const auto stream : {&Child::Output::out, &Child::Output::errors}) {
      const size_t end = lines.ending ? std::string::npos : (held.*stream).rfind('\n') + 1;
      lines.*stream = (held.*stream).substr(0, end);
      (held.*stream).erase(0, end);
    }
    released.out += lines.out;
    released.errors += lines.errors;
    if (lines.ending) released.ending = lines.ending;
    return lines;
  }
};

class HeldChild final : public Child {
 public:
  HeldChild(std::unique_ptr<Child> child, std::shared_ptr<HeldRun> run)
      : child_(std::move(child)), run_(std::move(run)) {}

  Output Poll(absl::Duration /*timeout*/) override {
    constexpr size_t kMaxHeldBytes = size_t{64} << 20U;
    const Output output = child_ ? child_->Poll(absl::ZeroDuration()) : Output();
    if (output.ending) child_.reset();
    const std::lock_guard lock(run_->mutex);
    Output& held = run_->held;
    if (held.out.size() < kMaxHeldBytes) held.out += output.out;
    if (held.errors.size() < kMaxHeldBytes) held.errors += output.errors;
    if (output.ending) held.ending = output.ending;
    return std::exchange(run_->released, {});
  }

 private:
  std::unique_ptr<Child> child_;
  std::shared_ptr<HeldRun> run_;
};

using Keeper = std::function<void(const std::string& question, Answer answer)>;

class KeptNode final : public DeviceNode {
 public:
  KeptNode(std::unique_ptr<DeviceNode> node, std::string path, Keeper keep)
      : node_(std::move(node)), path_(std::move(path)), keep_(std::move(keep)) {}

  absl::Status Ioctl(uint32_t request, void* argument, Results results) override {
    Answer answer{node_->Ioctl(request, argument, results)};
    for (const std::span<std::byte> result : results)
      answer.text.append(reinterpret_cast<const char*>(result.data()), result.size());
    keep_(IoctlQuestion(path_, request, answer.text.size()), answer);
    return answer.status;
  }

 private:
  std::unique_ptr<DeviceNode> node_;
  std::string path_;
  Keeper keep_;
};

class KeptPerf final : public PerfGroup {
 public:
  KeptPerf(std::unique_ptr<PerfGroup> group, std::string subject, Keeper keep)
      : group_(std::move(group)), subject_(std::move(subject)), keep_(std::move(keep)) {}

  absl::StatusOr<std::vector<uint64_t>> Read() override {
    absl::StatusOr<std::vector<uint64_t>> values = group_->Read();
    keep_("counters " + subject_,
          {values.status(), values.ok() ? absl::StrJoin(*values, " ") : ""});
    return values;
  }

 private:
  std::unique_ptr<PerfGroup> group_;
  std::string subject_;
  Keeper keep_;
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
    const std::vector<std::shared_ptr<HeldRun>> runs = runs_;
    lock.unlock();
    for (const std::shared_ptr<HeldRun>& run : runs) {
      Child::Output output = run->ReleaseLines();
      if (!output.out.empty()) Keep("output " + run->name, {{}, output.out});
      if (!output.errors.empty()) Keep("errors " + run->name, {{}, output.errors});
      if (output.ending) Keep("ending " + run->name, {{}, *output.ending});
    }
    lockstep_.Sync();
  }

  absl::StatusOr<std::string> Read(const std::string& path, size_t offset, size_t length) override {
    return Text(ReadQuestion(path, offset), os_->Read(path, offset, length));
  }
  absl::StatusOr<std::vector<std::string>> List(const std::string& path) override {
    return Kept("list " + path, os_->List(path), [](std::vector<std::string> names) {
      std::sort(names.begin(), names.end());
      return absl::StrJoin(names, "\n") + (names.empty() ? "" : "\n");
    });
  }
  absl::StatusOr<std::string> ReadLink(const std::string& path) override {
    return Text("link " + path, os_->ReadLink(path));
  }
  absl::Status CheckAccess(const std::string& path) override {
    return Outcome("access " + path, os_->CheckAccess(path));
  }
  absl::StatusOr<std::string> Drain(const std::string& path, size_t length) override {
    return Text("drain " + path, os_->Drain(path, length));
  }
  absl::Status Write(const std::string& path, std::string_view text) override {
    return Outcome("write " + path, os_->Write(path, text));
  }
  absl::Status MakeFolder(const std::string& path) override {
    return Outcome("make " + path, os_->MakeFolder(path));
  }
  absl::Status RemoveFolder(const std::string& path) override {
    return Outcome("remove " + path, os_->RemoveFolder(path));
  }
  absl::StatusOr<std::string> DeviceNumber(const std::string& path) override {
    return Text("number " + path, os_->DeviceNumber(path));
  }

  absl::StatusOr<std::unique_ptr<DeviceNode>> OpenNode(const std::string& path) override {
    absl::StatusOr<std::unique_ptr<DeviceNode>> node = os_->OpenNode(path);
    if (!Outcome("open " + path, node.status()).ok()) return node;
    return std::make_unique<KeptNode>(*std::move(node), path, keeper_);
  }
  absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(
      uint32_t type, int cpu, const std::vector<uint64_t>& configs) override {
    const std::string subject = PerfSubject(type, cpu, configs);
    absl::StatusOr<std::unique_ptr<PerfGroup>> group = os_->OpenPerf(type, cpu, configs);
    if (!Outcome("perf " + subject, group.status()).ok()) return group;
    return std::make_unique<KeptPerf>(*std::move(group), subject, keeper_);
  }

  absl::StatusOr<std::unique_ptr<Child>> Start(const ChildSpec& spec) override {
    return Hold(spec.program, os_->Start(spec));
  }
  std::unique_ptr<Child> StandardInput() override { return *Hold("-", os_->StandardInput()); }
  std::optional<std::string> FindProgram(const std::string& folder,
                                         const std::string& name) override {
    std::optional<std::string> path = os_->FindProgram(folder, name);
    Keep("program " + name, {{}, path.value_or("")});
    return path;
  }
  std::string Variable(const std::string& name) override {
    return *Text("variable " + name, os_->Variable(name));
  }
  absl::StatusOr<ValueTree> Query(const LibraryQuery& question) override {
    return Kept(LibraryQueryKey(question), os_->Query(question), FormatPlist);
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
  // The first answer in a sample stands, unless a later one is the same and goes further.
  void Keep(const std::string& question, Answer answer) {
    const std::lock_guard lock(mutex_);
    const auto [kept, is_first] = capture_.samples.back().answers.try_emplace(question, answer);
    if (!is_first && kept->second.status.ok() && answer.status.ok() &&
        answer.text.starts_with(kept->second.text)) {
      kept->second = std::move(answer);
    }
  }

  template <typename Value, typename ToText>
  absl::StatusOr<Value> Kept(const std::string& question, absl::StatusOr<Value> value,
                             ToText to_text) {
    Keep(question, {value.status(), value.ok() ? to_text(*value) : ""});
    return value;
  }
  absl::StatusOr<std::string> Text(const std::string& question, absl::StatusOr<std::string> text) {
    Keep(question, {text.status(), text.value_or("")});
    return text;
  }
  absl::Status Outcome(const std::string& question, absl::Status status) {
    Keep(question, {status});
    return status;
  }
  template <typename Number>
  Number Fact(const char* name, Number value) {
    Keep(absl::StrCat("fact ", name), {{}, absl::StrCat(int{value})});
    return value;
  }

  absl::StatusOr<std::unique_ptr<Child>> Hold(const std::string& program,
                                              absl::StatusOr<std::unique_ptr<Child>> child) {
    const auto run = std::make_shared<HeldRun>();
    {
      const std::lock_guard lock(mutex_);
      run->name = RunName(program, starts_);
      runs_.push_back(run);
    }
    if (!Outcome("start " + run->name, child.status()).ok()) return child;
    return std::make_unique<HeldChild>(*std::move(child), run);
  }

  const std::shared_ptr<Os> os_;
  const Keeper keeper_ = [this](const std::string& question, Answer answer) {
    Keep(question, std::move(answer));
  };
  std::mutex mutex_;
  Capture capture_;
  Lockstep lockstep_;
  bool begun_ = false;
  std::map<std::string, int> starts_;
  std::vector<std::shared_ptr<HeldRun>> runs_;
};

}  // namespace

std::shared_ptr<CapturingOs> MakeCapturingOs(std::shared_ptr<Os> os) {
  return std::make_shared<CapturingOsImpl>(std::move(os));
}

}  // namespace accelstat::capture
