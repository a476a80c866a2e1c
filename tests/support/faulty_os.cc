#include "tests/support/faulty_os.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"

namespace accelstat {
namespace {

// Takes a number below `count` out of `noise`.
size_t Draw(uint64_t& noise, size_t count) { return std::exchange(noise, noise / count) % count; }

void Damage(std::string& text, uint64_t noise) { text = Garble(std::move(text), noise); }

void Damage(std::vector<std::string>& names, uint64_t noise) {
  if (names.empty()) return;
  std::string& name = names[Draw(noise, names.size())];
  // A folder that changes while it is listed can give a name twice.
  std::string other = Draw(noise, 2) == 0 ? name : std::exchange(name, "?");
  names.push_back(Draw(noise, 2) == 0 ? other : Garble(other, noise));
}

void Damage(std::vector<uint64_t>& counts, uint64_t noise) {
  const uint64_t wild[] = {0, UINT64_MAX, noise, noise >> 32U};
  if (!counts.empty()) counts[Draw(noise, counts.size())] = wild[noise % std::size(wild)];
}

void Damage(ValueTree& plist, uint64_t noise) {
  plist = ParsePlist(Garble(FormatPlist(plist), noise)).value_or(ValueTree("garbage"));
}

void Damage(absl::Duration& clock, uint64_t noise) { clock = absl::Nanoseconds(noise >> 8U); }

template <typename Handle>
void Damage(std::unique_ptr<Handle>& /*handle*/, uint64_t /*noise*/) {}

}  // namespace

std::string Garble(std::string text, uint64_t noise) {
  constexpr const char* kNumbers[] = {"0",          "-1",
                                      "4294967295", "9223372036854775807",
                                      "1e308",      "18446744073709551615",
                                      "nan",        "99999999999999999999999",
                                      "inf",        "7"};
  const size_t how = Draw(noise, 8);
  if (how == 0 || text.empty()) return text.empty() ? "\xff\n" : "";
  const size_t at = Draw(noise, text.size());
  if (how == 1) return text.substr(0, at);
  if (how == 2) return text + text;
  if (how == 3) return text.replace(at, 1, 1, static_cast<char>(noise));
  const auto first =
      std::find_if(text.begin() + static_cast<std::ptrdiff_t>(at), text.end(), absl::ascii_isdigit);
  const auto last = std::find_if_not(first, text.end(), absl::ascii_isdigit);
  const auto start =
      std::find_if_not(std::reverse_iterator(first), text.rend(), absl::ascii_isdigit);
  return text.replace(start.base(), last, kNumbers[Draw(noise, std::size(kNumbers))]);
}

template <typename Call>
auto FaultyOs::Pass(const std::string& subject, Call call) {
  using Result = decltype(call());
  const Fault fault = plan(subject);
  if (fault.kind == Fault::Kind::kError) {
    constexpr absl::StatusCode kCodes[] = {
        absl::StatusCode::kNotFound, absl::StatusCode::kPermissionDenied,
        absl::StatusCode::kUnavailable, absl::StatusCode::kResourceExhausted};
    return Result(absl::Status(kCodes[fault.noise % std::size(kCodes)], "cannot read " + subject));
  }
  const std::lock_guard lock(mutex);
  Result result = call();
  inner.touched.clear();
  if constexpr (!std::is_same_v<Result, absl::Status>) {
    if (fault.kind == Fault::Kind::kGarbage && result.ok()) Damage(*result, fault.noise);
  }
  return result;
}

class FaultyOs::Node final : public DeviceNode {
 public:
  Node(FaultyOs& shared_os, std::unique_ptr<DeviceNode> node)
      : shared_os_(shared_os), node_(std::move(node)) {
    ++shared_os_.open_handles;
  }
  ~Node() override { --shared_os_.open_handles; }

  absl::Status Ioctl(uint32_t request, void* argument, Results results) override {
    absl::Status status =
        shared_os_.Pass("ioctl", [&] { return node_->Ioctl(request, argument, results); });
    Fault fault = shared_os_.plan("ioctl's reply");
    for (const std::span<std::byte> bytes : results) {
      if (fault.kind == Fault::Kind::kNone || bytes.empty()) continue;
      bytes[Draw(fault.noise, bytes.size())] = std::byte{0xff};
    }
    return status;
  }

 private:
  FaultyOs& shared_os_;
  std::unique_ptr<DeviceNode> node_;
};

class FaultyOs::Counters final : public PerfGroup {
 public:
  Counters(FaultyOs& shared_os, std::unique_ptr<PerfGroup> group)
      : shared_os_(shared_os), group_(std::move(group)) {
    ++shared_os_.open_handles;
  }
  ~Counters() override { --shared_os_.open_handles; }

  absl::StatusOr<std::vector<uint64_t>> Read() override {
    return shared_os_.Pass("perf counts", [&] { return group_->Read(); });
  }

 private:
  FaultyOs& shared_os_;
  std::unique_ptr<PerfGroup> group_;
};

absl::StatusOr<std::string> FaultyOs::Read(const std::string& path, size_t offset, size_t length) {
  absl::StatusOr<std::string> text = Pass(path, [&] { return inner.Read(path, offset, length); });
  if (text.ok() && text->size() > length) text->resize(length);
  return text;
}

absl::StatusOr<std::vector<std::string>> FaultyOs::List(const std::string& path) {
  return Pass(path, [&] { return inner.List(path); });
}

absl::StatusOr<std::string> FaultyOs::ReadLink(const std::string& path) {
  return Pass(path, [&] { return inner.ReadLink(path); });
}

absl::Status FaultyOs::CheckAccess(const std::string& path) {
  return Pass(path, [&] { return inner.CheckAccess(path); });
}

absl::StatusOr<std::string> FaultyOs::Drain(const std::string& path, size_t length) {
  return Pass(path, [&] { return inner.Drain(path, length); });
}

absl::Status FaultyOs::Write(const std::string& path, std::string_view text) {
  return Pass(path, [&] { return inner.Write(path, text); });
}

absl::Status FaultyOs::MakeFolder(const std::string& path) {
  return Pass(path, [&] { return inner.MakeFolder(path); });
}

absl::Status FaultyOs::RemoveFolder(const std::string& path) {
  return Pass(path, [&] { return inner.RemoveFolder(path); });
}

absl::StatusOr<std::string> FaultyOs::DeviceNumber(const std::string& path) {
  return Pass(path, [&] { return inner.DeviceNumber(path); });
}

absl::StatusOr<std::unique_ptr<DeviceNode>> FaultyOs::OpenNode(const std::string& path) {
  auto node = Pass(path, [&] { return inner.OpenNode(path); });
  if (!node.ok()) return node;
  return std::make_unique<Node>(*this, *std::move(node));
}

absl::StatusOr<std::unique_ptr<PerfGroup>> FaultyOs::OpenPerf(
    uint32_t type, int cpu, const std::vector<uint64_t>& configs) {
  auto group = Pass("perf", [&] { return inner.OpenPerf(type, cpu, configs); });
  if (!group.ok()) return group;
  return std::make_unique<Counters>(*this, *std::move(group));
}

absl::StatusOr<ValueTree> FaultyOs::Query(const LibraryQuery& question) {
  return Pass(absl::StrCat(question.topic.name, " ", question.subject),
              [&] { return inner.Query(question); });
}

absl::StatusOr<absl::Duration> FaultyOs::CpuClock(int pid) {
  return Pass(absl::StrCat("/proc/", pid, " clock"), [&] { return inner.CpuClock(pid); });
}

}  // namespace accelstat
