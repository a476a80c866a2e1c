// The fake libSystem. The caller has uid 501.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "tests/support/fake_mac_state.h"

namespace accelstat::fake_mac {
namespace {

int Fail(int error, int result = -1) {
  errno = error;
  return result;
}

template <typename Number>
void Put(void* buffer, size_t offset, Number number) {
  std::memcpy(static_cast<char*>(buffer) + offset, &number, sizeof(number));
}

int Give(const std::string& bytes, void* out, size_t* size) {
  if (out != nullptr && *size < bytes.size()) return Fail(ENOMEM);
  if (out != nullptr) std::copy(bytes.begin(), bytes.end(), static_cast<char*>(out));
  *size = bytes.size();
  return 0;
}

int Sysctl(const int* name, uint32_t length, void* out, size_t* size, void*, size_t) {
  const std::map<int, FakeMac::Process>& processes = Current().mac->processes;
  if (length != 3 || name[0] != 1) return Fail(ENOENT);
  std::string bytes;
  if (name[1] == 14 && name[2] == 0) {
    for (const auto& [pid, process] : processes) {
      std::string row(648, '\0');
      Put(row.data(), 0, process.started_seconds);
      Put(row.data(), 40, pid);
      Put(row.data(), 392, process.uid);
      process.name.copy(&row[243], 16);
      bytes += row;
    }
    return Give(bytes, out, size);
  }
  const auto found = processes.find(name[2]);
  if (name[1] != 49 || found == processes.end() || found->second.uid != 501) return Fail(EINVAL);
  bytes.assign("....//path\0\0\0", 13);
  Put(bytes.data(), 0, static_cast<int32_t>(found->second.arguments.size()));
  for (const std::string& argument : found->second.arguments) bytes += argument + '\0';
  return Give(bytes + "TOKEN=secret" + '\0', out, size);
}

int Usage(int pid, int flavor, void* out) {
  const auto found = Current().mac->processes.find(pid);
  if (found == Current().mac->processes.end()) return Fail(ESRCH);
  if (found->second.uid != 501) return Fail(EPERM);
  if (flavor > Current().mac->newest_usage_flavor) return Fail(EINVAL);
  std::memset(out, 0, flavor == 6 ? 464 : 296);
  Put(out, 16, found->second.user_ticks);
  Put(out, 72, uint64_t{1} << 20U);
  if (flavor == 6) Put(out, 368, found->second.neural_bytes);
  return 0;
}

int ListCoalitions(int flavor, int type, void* out, int size) {
  if (flavor != 2 || type != 0) return Fail(EINVAL, 0);
  int bytes = 0;
  for (const auto& [id, ticks] : Current().mac->coalition_ticks) {
    if (out != nullptr && bytes + 16 > size) break;
    if (out != nullptr) Put(out, bytes, id);
    bytes += 16;
  }
  return bytes;
}

int CoalitionUsage(uint64_t id, void* out, size_t size) {
  std::array<uint64_t, 64> words{};
  words[23] = 7;
  words[38] = Current().mac->coalition_ticks.at(id);
  const auto count = [&](const std::map<uint64_t, uint64_t>& counts) {
    return counts.contains(id) ? counts.at(id) : 0;
  };
  words[39] = count(Current().mac->ane_nanojoules);
  words[41] = count(Current().mac->gpu_nanojoules);
  std::memcpy(out, words.data(), std::min(size, Current().mac->coalition_bytes));
  return 0;
}

int ProcessorInfo(uint32_t, int flavor, uint32_t* cpus, uint32_t** out, uint32_t* count) {
  std::vector<uint32_t> words;
  for (const auto& cpu : Current().mac->cpu_ticks)
    words.insert(words.end(), cpu.begin(), cpu.end());
  if (flavor != 2 || words.empty()) return 5;
  *count = static_cast<uint32_t>(words.size());
  *cpus = *count / 4;
  *out = words.data();
  Current().arrays[reinterpret_cast<uintptr_t>(*out)] = std::move(words);
  return 0;
}

}  // namespace

SymbolTable SystemSymbols() {
  static uint32_t task = 0x203;
  return {
      {"mach_task_self_", &task},
      {"mach_absolute_time", Function([] { return Current().mac->now; })},
      {"mach_timebase_info", Function([](uint32_t* fraction) {
         fraction[0] = 125;
         fraction[1] = 3;
         return 0;
       })},
      {"mach_host_self", Function([]() -> uint32_t { return 0x1c03; })},
      {"host_processor_info", reinterpret_cast<void*>(ProcessorInfo)},
      {"vm_deallocate", Function([](uint32_t, uintptr_t address, uintptr_t size) {
         if (size != 4 * Current().arrays.at(address).size()) throw std::logic_error("wrong size");
         Current().arrays.erase(address);
         return 0;
       })},
      {"host_statistics64", Function([](uint32_t, int flavor, void* out, const uint32_t* count) {
         if (flavor != 4 || *count != 38) return 5;
         for (const auto& [offset, pages] : Current().mac->memory_pages) Put(out, offset, pages);
         return 0;
       })},
      {"sysctlbyname", Function([](const char* name, void* out, size_t* size, void*, size_t) {
         const auto found = Current().mac->sysctls.find(name);
         return found == Current().mac->sysctls.end() ? Fail(ENOENT)
                                                      : Give(found->second, out, size);
       })},
      {"sysctl", reinterpret_cast<void*>(Sysctl)},
      {"notify_register_check", Function([](const char* name, int* token) -> uint32_t {
         if (std::string_view(name) != "com.apple.system.thermalpressurelevel") return 1;
         *token = ++Current().tokens;
         return 0;
       })},
      {"notify_get_state", Function([](int, uint64_t* state) -> uint32_t {
         *state = Current().mac->thermal_level;
         return 0;
       })},
      {"notify_cancel", Function([](int) -> uint32_t { return --Current().tokens; })},
      {"proc_pid_rusage", reinterpret_cast<void*>(Usage)},
      {"proc_pidinfo", Function([](int pid, int flavor, uint64_t, void* out, int size) {
         const auto found = Current().mac->processes.find(pid);
         if (flavor != 20 || size != 40 || found == Current().mac->processes.end()) {
           return Fail(ESRCH, 0);
         }
         Put(out, 0, found->second.coalition);
         return size;
       })},
      {"getpwuid_r", Function([](uint32_t uid, void* entry, char* strings, size_t, void** found) {
         std::memcpy(strings, "user", 5);
         Put(entry, 0, reinterpret_cast<uintptr_t>(strings));
         *found = uid == 501 ? entry : nullptr;
         return 0;
       })},
      {"proc_listcoalitions", reinterpret_cast<void*>(ListCoalitions)},
      {"coalition_info_resource_usage", reinterpret_cast<void*>(CoalitionUsage)}};
}

}  // namespace accelstat::fake_mac
