#include "platform/probes/apple/macos/process_calls.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "platform/probes/apple/macos/layouts.h"
#include "util/posix.h"

namespace accelstat::mac {

absl::StatusOr<std::string> ProcessCalls::ReadSysctl(std::vector<int> name,
                                                     const std::string& what) const {
  if (!public_.status().ok()) return public_.status();
  const auto length = static_cast<uint32_t>(name.size());
  // The process list may grow between the two calls, so it gets spare room. The arguments get none,
  // because the kernel rejects an oversized buffer for them.
  for (int tries = 3;;) {
    size_t size = 0;
    if (public_.sysctl(name.data(), length, nullptr, &size, nullptr, 0) != 0) break;
    if (name[1] == layout::kKernProc) size += size / 8;
    std::string bytes(size, '\0');
    if (public_.sysctl(name.data(), length, bytes.data(), &size, nullptr, 0) == 0) {
      bytes.resize(size);
      return bytes;
    }
    if (errno != ENOMEM || --tries == 0) break;
  }
  return ErrnoError(errno, "read", what);
}

absl::StatusOr<ValueTree> ProcessCalls::Processes() const {
  const absl::StatusOr<std::string> table = ReadSysctl(
      {layout::kCtlKern, layout::kKernProc, layout::kKernProcAll}, "the list of processes");
  if (!table.ok()) return table.status();
  if (table->size() % layout::kProcBytes != 0) {
    return absl::DataLossError("the list of processes has an unknown layout");
  }
  ValueTree::Array processes;
  for (std::string_view row = *table; !row.empty(); row.remove_prefix(layout::kProcBytes)) {
    if (IntegerAt<uint8_t>(row, layout::kProcState) == layout::kZombie) continue;
    const std::string_view name = row.substr(layout::kProcName, layout::kProcNameBytes);
    const uint64_t started = *IntegerAt<uint64_t>(row, layout::kProcStartSeconds) * 1'000'000 +
                             *IntegerAt<uint32_t>(row, layout::kProcStartMicros);
    processes.emplace_back(
        ValueTree::Dictionary{{"pid", *IntegerAt<uint32_t>(row, layout::kProcPid)},
                              {"parent", *IntegerAt<uint32_t>(row, layout::kProcParent)},
                              {"name", std::string(name.substr(0, name.find('\0')))},
                              {"uid", *IntegerAt<uint32_t>(row, layout::kProcRealUid)},
                              {"started_us", started}});
  }
  return ValueTree(std::move(processes));
}

// KERN_PROCARGS2 returns argc, the program's path, padding, the arguments and the environment.
absl::StatusOr<ValueTree> ProcessCalls::Arguments(int pid) const {
  const absl::StatusOr<std::string> bytes = ReadSysctl(
      {layout::kCtlKern, layout::kKernProcArgs2, pid}, absl::StrCat("the arguments of ", pid));
  if (!bytes.ok()) return bytes.status();
  const size_t start = bytes->find_first_not_of('\0', bytes->find('\0', sizeof(uint32_t)));
  if (start == std::string::npos) return ValueTree(ValueTree::Data{});
  size_t end = start;
  for (uint32_t left = *IntegerAt<uint32_t>(*bytes, 0); left > 0 && end < bytes->size(); --left) {
    end = std::min(bytes->find('\0', end), bytes->size()) + 1;
  }
  return ValueTree(ValueTree::Data{bytes->substr(start, end - start)});
}

absl::StatusOr<ValueTree> ProcessCalls::Usage(int pid) const {
  if (absl::Status status = Missing(mach_, public_); !status.ok()) return status;
  // proc_pid_rusage takes no buffer size, so leave spare room.
  std::array<uint64_t, 2 * layout::kUsageBytes / sizeof(uint64_t)> words{};
  if (public_.usage(pid, layout::kUsageFlavor, words.data()) != 0 &&
      (errno != EINVAL || public_.usage(pid, layout::kOldUsageFlavor, words.data()) != 0)) {
    const int error = errno;
    return ErrnoError(error, "read the usage of", absl::StrCat(pid));
  }
  const auto at = [&](size_t offset) { return words.at(offset / sizeof(uint64_t)); };
  return ValueTree(ValueTree::Dictionary{{"user_ns", mach_.Nanoseconds(at(layout::kUsageUser))},
                                         {"system_ns", mach_.Nanoseconds(at(layout::kUsageSystem))},
                                         {"footprint_bytes", at(layout::kUsageFootprint)},
                                         {"neural_bytes", at(layout::kUsageNeural)}});
}

absl::StatusOr<ValueTree> ProcessCalls::User(uint32_t uid) const {
  if (!public_.status().ok()) return public_.status();
  std::array<char*, layout::kPasswdBytes / sizeof(char*)> entry{};
  std::array<char, 4096> strings{};
  void* found = nullptr;
  if (public_.user(uid, entry.data(), strings.data(), strings.size(), &found) != 0 ||
      found == nullptr || entry[0] == nullptr) {
    return absl::NotFoundError(absl::StrCat("there is no user ", uid));
  }
  return ValueTree(std::string(entry[0]));
}

absl::StatusOr<ValueTree> ProcessCalls::CoalitionOf(int pid) const {
  if (!public_.status().ok()) return public_.status();
  std::array<uint64_t, 5> ids{};
  if (public_.info(pid, layout::kCoalitionInfoFlavor, 0, ids.data(), sizeof(ids)) <= 0) {
    const int error = errno;
    return ErrnoError(error, "read the coalition of", absl::StrCat(pid));
  }
  return ValueTree(ids[layout::kResourceCoalition]);
}

absl::StatusOr<ValueTree> ProcessCalls::Coalitions() const {
  if (absl::Status status = Missing(mach_, private_); !status.ok()) return status;
  struct Row {
    uint64_t id = 0;
    uint32_t type = 0;
    uint32_t tasks = 0;
  };
  int bytes = private_.list(layout::kListOneType, layout::kResourceCoalition, nullptr, 0);
  std::vector<Row> rows(std::max(bytes, 0) / sizeof(Row) + 64);
  bytes = private_.list(layout::kListOneType, layout::kResourceCoalition, rows.data(),
                        static_cast<int>(rows.size() * sizeof(Row)));
  if (bytes <= 0) return ErrnoError(errno, "list", "the coalitions");
  rows.resize(std::min(rows.size(), bytes / sizeof(Row)));

  ValueTree::Array coalitions;
  for (const Row& row : rows) {
    // The kernel does not say how much of the buffer it filled, so a sentinel marks the rest.
    constexpr uint64_t kUnwritten = UINT64_MAX;
    std::array<uint64_t, 64> words;
    words.fill(kUnwritten);
    if (private_.usage(row.id, words.data(), sizeof(words)) != 0) continue;  // Already ended.
    if (words[layout::kQosCountWord] != layout::kQosCount) {
      return absl::DataLossError("the coalitions' counters have an unknown layout");
    }
    if (words[layout::kAneTimeWord] == kUnwritten) {
      return absl::UnimplementedError("this macOS does not count ANE time");
    }
    ValueTree::Dictionary fields = {{"id", row.id},
                                    {"ane_ns", mach_.Nanoseconds(words[layout::kAneTimeWord])}};
    for (const auto& [key, word] :
         {std::pair("ane_nj", layout::kAneEnergyWord), {"gpu_nj", layout::kGpuEnergyWord}}) {
      if (words.at(word) != kUnwritten) fields.push_back({key, words.at(word)});
    }
    coalitions.emplace_back(std::move(fields));
  }
  if (coalitions.empty()) return ErrnoError(errno, "read", "any coalition");
  return ValueTree(std::move(coalitions));
}

}  // namespace accelstat::mac
