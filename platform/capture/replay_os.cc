#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/capture/capture_os.h"
#include "platform/os/files.h"
#include "platform/os/lockstep.h"

namespace accelstat::capture {
namespace {

using Finder = std::function<absl::StatusOr<std::string>(const std::string& request)>;

class ReplayedChild final : public Child {
 public:
  ReplayedChild(const Capture& capture, const std::atomic<size_t>& sample, std::string name)
      : capture_(capture), sample_(sample), name_(std::move(name)) {}

  // Returns the output of the samples up to the current one that it has not returned yet.
  Output Poll(absl::Duration /*timeout*/) override {
    Output output;
    for (; next_sample_ <= sample_; ++next_sample_) {
      const auto find = [&](const char* verb) { return capture_.Find(verb + name_, next_sample_); };
      if (const Response* out = find("output ")) output.out += out->text;
      if (const Response* errors = find("errors ")) output.errors += errors->text;
      if (const Response* ending = find("ending ")) output.ending = ending->text;
    }
    return output;
  }

 private:
  const Capture& capture_;
  const std::atomic<size_t>& sample_;
  std::string name_;
  size_t next_sample_ = 0;
};

class ReplayedNode final : public DeviceNode {
 public:
  ReplayedNode(std::string path, Finder find) : path_(std::move(path)), find_(std::move(find)) {}

  absl::Status Ioctl(uint32_t request, void* /*argument*/, Results results) override {
    size_t size = 0;
    for (const std::span<std::byte> result : results) size += result.size();
    const absl::StatusOr<std::string> bytes = find_(IoctlRequest(path_, request, size));
    if (!bytes.ok()) return bytes.status();
    if (bytes->size() != size) return ParseError(path_, "the captured response has the wrong size");
    const char* next = bytes->data();
    for (const std::span<std::byte> result : results) {
      if (!result.empty()) std::memcpy(result.data(), next, result.size());
      next += result.size();
    }
    return absl::OkStatus();
  }

 private:
  std::string path_;
  Finder find_;
};

class ReplayedPerf final : public PerfGroup {
 public:
  ReplayedPerf(std::string subject, size_t count, Finder find)
      : subject_(std::move(subject)), count_(count), find_(std::move(find)) {}

  absl::StatusOr<std::vector<uint64_t>> Read() override {
    const absl::StatusOr<std::string> text = find_("counters " + subject_);
    if (!text.ok()) return text.status();
    std::vector<uint64_t> values;
    for (const std::string_view word : absl::StrSplit(*text, ' ')) {
      if (const std::optional<uint64_t> value = ParseInteger(word)) values.push_back(*value);
    }
    if (values.size() != count_)
      return ParseError("the counters", "the capture has a different number of counters");
    return values;
  }

 private:
  std::string subject_;
  size_t count_;
  Finder find_;
};

class ReplayOs final : public Os {
 public:
  explicit ReplayOs(Capture capture) : capture_(std::move(capture)) {}

  std::optional<size_t> SamplesLeft() override { return capture_.samples.size() - begun_; }

  void BeginSample() override {
    if (SamplesLeft() == 0U || begun_++ == 0) return;
    lockstep_.Sync();
    ++index_;
    lockstep_.Sync();
  }

  Lockstep* lockstep() override { return &lockstep_; }

  absl::StatusOr<std::string> Read(const std::string& path, size_t offset, size_t length) override {
    absl::StatusOr<std::string> text = Find(ReadRequest(path, offset));
    if (text.ok() && text->size() > length) text->resize(length);
    return text;
  }
  absl::StatusOr<std::vector<std::string>> List(const std::string& path) override {
    const absl::StatusOr<std::string> names = Find("list " + path);
    if (!names.ok()) return names.status();
    return std::vector<std::string>(absl::StrSplit(*names, '\n', absl::SkipEmpty()));
  }
  absl::StatusOr<std::string> ReadLink(const std::string& path) override {
    return Find("link " + path);
  }
  absl::Status CheckAccess(const std::string& path) override {
    return Find("access " + path).status();
  }
  absl::StatusOr<std::string> Drain(const std::string& path, size_t /*length*/) override {
    const std::string request = "drain " + path;
    if (capture_.Find(request, index_) == nullptr) return "";
    return Find(request);
  }
  absl::Status Write(const std::string& path, std::string_view /*text*/) override {
    return Find("write " + path).status();
  }
  absl::Status MakeFolder(const std::string& path) override {
    return Find("make " + path).status();
  }
  absl::Status RemoveFolder(const std::string& path) override {
    return Find("remove " + path).status();
  }
  absl::StatusOr<std::string> DeviceNumber(const std::string& path) override {
    return Find("number " + path);
  }

  absl::StatusOr<std::unique_ptr<DeviceNode>> OpenNode(const std::string& path) override {
    if (absl::Status status = Find("open " + path).status(); !status.ok()) return status;
    return std::make_unique<ReplayedNode>(path, finder_);
  }
  absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(
      uint32_t type, int cpu, const std::vector<uint64_t>& configs) override {
    const std::string subject = PerfSubject(type, cpu, configs);
    if (absl::Status status = Find("perf " + subject).status(); !status.ok()) return status;
    return std::make_unique<ReplayedPerf>(subject, configs.size(), finder_);
  }

  absl::StatusOr<std::unique_ptr<Child>> Start(const ChildSpec& spec) override {
    const std::lock_guard lock(mutex_);
    const std::string name = RunName(spec.program, starts_);
    // A capture may hold the start in another sample than the one in which its replay asks.
    const Response* const response = capture_.Find("start " + name, capture_.samples.size() - 1);
    if (response != nullptr && !response->status.ok()) return response->status;
    return std::make_unique<ReplayedChild>(capture_, index_, name);
  }

  std::unique_ptr<Child> StandardInput() override {
    return Start({"-"}).value_or(std::make_unique<ReplayedChild>(capture_, index_, ""));
  }

  std::optional<std::string> FindProgram(const std::string& /*folder*/,
                                         const std::string& name) override {
    const std::string path = FindConstant("program " + name);
    return path.empty() ? std::nullopt : std::optional(path);
  }
  std::string Variable(const std::string& name) override {
    return FindConstant("variable " + name);
  }

  absl::StatusOr<ValueTree> Query(const LibraryQuery& request) override {
    absl::StatusOr<std::string> text = Find(LibraryRequest(request));
    // A later release may ask for other keys of the same subject, so any stored keys will do.
    const std::string start = LibraryRequest({request.topic, request.subject}) + "?";
    for (size_t index = index_ + 1; absl::IsNotFound(text.status()) && index-- > 0;) {
      const auto& responses = capture_.samples[index].responses;
      const auto other = responses.lower_bound(start);
      if (other != responses.end() && other->first.starts_with(start)) text = Find(other->first);
    }
    if (!text.ok()) return text.status();
    return ParsePlist(*text);
  }

  Instant Now() override { return capture_.samples[index_].now; }
  absl::Time WallTime() override { return capture_.samples[index_].wall_time; }
  bool IsRoot() override { return Fact("root").has_value(); }
  bool IsMac() override { return Fact("mac").has_value(); }
  int TicksPerSecond() override { return Fact("ticks_per_second").value_or(100); }
  int PageBytes() override { return Fact("page_bytes").value_or(4096); }
  std::optional<int> OwnPid() override { return Fact("own_pid"); }
  absl::StatusOr<absl::Duration> CpuClock(int pid) override {
    const absl::StatusOr<std::string> text = Find(absl::StrCat("cpu_clock ", pid));
    if (!text.ok()) return text.status();
    return absl::Nanoseconds(ParseInteger<int64_t>(*text).value_or(0));
  }

 private:
  absl::StatusOr<std::string> Find(const std::string& request) const {
    const Response* const response = capture_.Find(request, index_);
    if (response == nullptr)
      return absl::NotFoundError("the capture has no response to: " + request);
    if (!response->status.ok()) return response->status;
    return response->text;
  }

  // Returns a response that never changes, from whichever sample has it.
  std::string FindConstant(const std::string& request) const {
    const Response* const response = capture_.Find(request, capture_.samples.size() - 1);
    return response == nullptr ? "" : response->text;
  }
  std::optional<int> Fact(const std::string& name) const {
    const std::optional<int> value = ParseInteger<int>(FindConstant("fact " + name));
    return value > 0 ? value : std::nullopt;
  }

  const Capture capture_;
  const Finder finder_ = [this](const std::string& request) { return Find(request); };
  size_t begun_ = 0;
  std::atomic<size_t> index_ = 0;
  Lockstep lockstep_;

  std::mutex mutex_;

  std::map<std::string, int> starts_;
};

}  // namespace

std::shared_ptr<Os> MakeReplayOs(Capture capture) {
  return std::make_shared<ReplayOs>(std::move(capture));
}

}  // namespace accelstat::capture
