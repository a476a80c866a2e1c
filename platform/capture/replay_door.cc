#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/capture/doors.h"
#include "platform/capture/mailbox.h"
#include "platform/os/files.h"

namespace accelstat::capture {
namespace {

using Finder = std::function<absl::StatusOr<std::string>(const std::string& question)>;

class ReplayedChild final : public Child {
 public:
  explicit ReplayedChild(std::shared_ptr<Mailbox> mailbox) : mailbox_(std::move(mailbox)) {}
  ReplayedChild(const ReplayedChild&) = delete;
  ReplayedChild& operator=(const ReplayedChild&) = delete;
  ~ReplayedChild() override { mailbox_->Close(); }

  Output Poll(absl::Duration patience) override { return mailbox_->Collect(patience); }

 private:
  std::shared_ptr<Mailbox> mailbox_;
};

class ReplayedNode final : public DeviceNode {
 public:
  ReplayedNode(std::string path, Finder find) : path_(std::move(path)), find_(std::move(find)) {}

  absl::Status Ioctl(uint32_t request, void* /*argument*/, Results results) override {
    size_t size = 0;
    for (const std::span<std::byte> result : results) size += result.size();
    const absl::StatusOr<std::string> bytes = find_(IoctlQuestion(path_, request, size));
    if (!bytes.ok()) return bytes.status();
    if (bytes->size() != size) return Garbled(path_, "the capture's answer has another size");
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
      return Garbled("the counters", "the capture has another number of them");
    return values;
  }

 private:
  std::string subject_;
  size_t count_;
  Finder find_;
};

class Replaying final : public Os {
 public:
  explicit Replaying(Capture capture) : capture_(std::move(capture)) {}

  std::optional<size_t> SamplesLeft() override { return capture_.samples.size() - begun_; }

  void BeginSample() override {
    if (SamplesLeft() == 0U || begun_++ == 0) return;
    AwaitStarts();
    ++index_;
    std::unique_lock lock(mutex_);
    const std::map<std::string, std::shared_ptr<Mailbox>> runs = runs_;
    lock.unlock();
    for (const auto& [name, mailbox] : runs) {
      Child::Output output{OrEmpty(Find("output " + name)), OrEmpty(Find("errors " + name))};
      if (const absl::StatusOr<std::string> ending = Find("ending " + name); ending.ok())
        output.ending = *ending;
      mailbox->Deliver(std::move(output));
    }
  }

  absl::StatusOr<std::string> Read(const std::string& path, size_t offset, size_t length) override {
    absl::StatusOr<std::string> text = Find(ReadQuestion(path, offset));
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
    const std::string question = "drain " + path;
    if (capture_.Find(question, index_) == nullptr) return "";
    return Find(question);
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
    const auto mailbox = runs_[name] = std::make_shared<Mailbox>();
    started_.notify_all();
    // Its supervisor keeps its own time, so it may have asked in another sample.
    const Answer* const answer = capture_.Find("start " + name, capture_.samples.size() - 1);
    if (answer == nullptr || answer->status.ok()) return std::make_unique<ReplayedChild>(mailbox);
    mailbox->Close();
    return answer->status;
  }
  std::unique_ptr<Child> StandardInput() override {
    return Start({"-"}).value_or(std::make_unique<ReplayedChild>(std::make_shared<Mailbox>()));
  }
  std::optional<std::string> FindProgram(const std::string& /*folder*/,
                                         const std::string& name) override {
    const std::string path = Lasting("program " + name);
    return path.empty() ? std::nullopt : std::optional(path);
  }
  std::string Variable(const std::string& name) override { return Lasting("variable " + name); }

  absl::StatusOr<Plist> Ask(const MacQuestion& question) override {
    absl::StatusOr<std::string> text = Find(MacQuestionText(question));
    // A later probe may want other properties of the same services.
    const std::string start = MacQuestionText({question.topic, question.subject}) + "?";
    for (size_t index = index_ + 1; absl::IsNotFound(text.status()) && index-- > 0;) {
      const auto& answers = capture_.samples[index].answers;
      const auto other = answers.lower_bound(start);
      if (other != answers.end() && other->first.starts_with(start)) text = Find(other->first);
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
  absl::StatusOr<std::string> Find(const std::string& question) const {
    const Answer* const answer = capture_.Find(question, index_);
    if (answer == nullptr) return absl::NotFoundError("the capture has no answer to: " + question);
    if (!answer->status.ok()) return answer->status;
    return answer->text;
  }

  // For what does not change, whenever it was asked.
  std::string Lasting(const std::string& question) const {
    const Answer* const answer = capture_.Find(question, capture_.samples.size() - 1);
    return answer == nullptr ? "" : answer->text;
  }
  std::optional<int> Fact(const std::string& name) const {
    const std::optional<int> value = ParseInteger<int>(Lasting("fact " + name));
    return value > 0 ? value : std::nullopt;
  }

  // Supervisors start their tools on threads of their own, and after pauses of real time.
  void AwaitStarts() {
    std::unique_lock lock(mutex_);
    bool any = false;
    for (const auto& [question, answer] : capture_.samples[index_].answers) {
      if (!question.starts_with("start ") || !starts_follow_) continue;
      const std::string name = question.substr(question.find(' ') + 1);
      starts_follow_ = started_.wait_for(lock, std::chrono::seconds(runs_.empty() ? 1 : 10),
                                         [&] { return runs_.contains(name); });
      any = true;
    }
    lock.unlock();
    if (any) std::this_thread::sleep_for(Mailbox::kSettling);
  }

  const Capture capture_;
  const Finder finder_ = [this](const std::string& question) { return Find(question); };
  size_t begun_ = 0;
  std::atomic<size_t> index_ = 0;
  bool starts_follow_ = true;  // They are those of the capture, so far.

  std::mutex mutex_;
  std::condition_variable started_;
  std::map<std::string, int> starts_;
  std::map<std::string, std::shared_ptr<Mailbox>> runs_;
};

}  // namespace

std::shared_ptr<Os> MakeReplayDoor(Capture capture) {
  return std::make_shared<Replaying>(std::move(capture));
}

}  // namespace accelstat::capture
