#include "tests/support/fake_os.h"

#include <set>
#include <utility>

namespace accelstat {
namespace {

class FakeNode final : public DeviceNode {
 public:
  explicit FakeNode(FakeOs& os) : os_(os) {}

  absl::Status Ioctl(uint32_t request, void* argument, Results /*results*/) override {
    return os_.ioctl ? os_.ioctl(request, argument) : absl::UnimplementedError("no such ioctl");
  }

 private:
  FakeOs& os_;
};

class FakePerfGroup final : public PerfGroup {
 public:
  FakePerfGroup(FakeOs& os, uint32_t type, std::vector<uint64_t> configs)
      : os_(os), type_(type), configs_(std::move(configs)) {}

  absl::StatusOr<std::vector<uint64_t>> Read() override {
    if (os_.faults.contains("perf")) return os_.faults["perf"];
    std::vector<uint64_t> values;
    values.reserve(configs_.size());
    for (const uint64_t config : configs_) values.push_back(os_.perf_counts[{type_, config}]);
    return values;
  }

 private:
  FakeOs& os_;
  uint32_t type_;
  std::vector<uint64_t> configs_;
};

}  // namespace

void FakeOs::Remove(const std::string& prefix) {
  const auto matches = [&](const auto& entry) { return entry.first.starts_with(prefix); };
  std::erase_if(files, matches);
  std::erase_if(links, matches);
}

void FakeOs::Deny(const std::string& path) {
  faults[path] = absl::PermissionDeniedError("cannot read " + path + ": permission denied");
}

absl::Status FakeOs::Touch(const std::string& path, bool exists) {
  touched.push_back(path);
  if (faults.contains(path)) return faults[path];
  return exists ? absl::OkStatus() : absl::NotFoundError("cannot read " + path + ": no such file");
}

absl::StatusOr<std::string> FakeOs::Read(const std::string& path, size_t offset, size_t length) {
  if (absl::Status status = Touch(path, files.contains(path)); !status.ok()) return status;
  return files[path].substr(offset, length);
}

absl::StatusOr<std::vector<std::string>> FakeOs::List(const std::string& path) {
  const std::string prefix = path + "/";
  std::set<std::string> names;
  for (const auto* entries : {&files, &links}) {
    for (auto entry = entries->lower_bound(prefix);
         entry != entries->end() && entry->first.starts_with(prefix); ++entry) {
      const std::string rest = entry->first.substr(prefix.size());
      names.insert(rest.substr(0, rest.find('/')));
    }
  }
  if (absl::Status status = Touch(path, !names.empty()); !status.ok()) return status;
  return std::vector<std::string>(names.rbegin(), names.rend());
}

absl::StatusOr<std::string> FakeOs::ReadLink(const std::string& path) {
  if (absl::Status status = Touch(path, links.contains(path)); !status.ok()) return status;
  return links[path];
}

absl::StatusOr<std::string> FakeOs::Drain(const std::string& path, size_t length) {
  absl::StatusOr<std::string> text = Read(path, 0, length);
  if (text.ok()) files[path].erase(0, length);
  return text;
}

absl::Status FakeOs::Write(const std::string& path, std::string_view text) {
  changes.push_back(absl::StrCat("write ", path, " ", text));
  return Touch(path, files.contains(path));
}

absl::Status FakeOs::MakeFolder(const std::string& path) {
  changes.push_back("make " + path);
  absl::Status status = Touch(path, on_make != nullptr);
  if (status.ok()) on_make(path);
  return status;
}

absl::Status FakeOs::RemoveFolder(const std::string& path) {
  changes.push_back("remove " + path);
  Remove(path + "/");
  return Touch(path, true);
}

absl::Status FakeOs::CheckAccess(const std::string& path) {
  absl::Status status = Touch(path, files.contains(path));
  touched.pop_back();
  return status;
}

absl::StatusOr<std::string> FakeOs::DeviceNumber(const std::string& path) {
  if (!device_numbers.contains(path)) return absl::NotFoundError("no device");
  return device_numbers[path];
}

absl::StatusOr<std::unique_ptr<DeviceNode>> FakeOs::OpenNode(const std::string& path) {
  if (absl::Status status = Touch(path, files.contains(path)); !status.ok()) return status;
  return std::make_unique<FakeNode>(*this);
}

absl::StatusOr<std::unique_ptr<PerfGroup>> FakeOs::OpenPerf(uint32_t type, int cpu,
                                                            const std::vector<uint64_t>& configs) {
  bool exists = true;
  for (const uint64_t config : configs) exists = exists && perf_counts.contains({type, config});
  if (absl::Status status = Touch("perf", exists); !status.ok()) return status;
  perf_cpu = cpu;
  return std::make_unique<FakePerfGroup>(*this, type, configs);
}

absl::StatusOr<absl::Duration> FakeOs::CpuClock(int pid) {
  if (!cpu_clocks.contains(pid)) return absl::UnimplementedError("no clock");
  return cpu_clocks[pid];
}

}  // namespace accelstat
