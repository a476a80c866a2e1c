// What the benchmark compares with. Neither parses or serves anything.
//
//   floor FILE...   Each second it reads the files, which it keeps open, and looks at the
//                   descriptors of new processes. Every 15 s it lists /proc, and looks at those
//                   that have run.
//   floor           Each second it looks at all descriptors of all processes.

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace {

template <typename Visit>
void ForEachNumberIn(const std::string& path, Visit visit) {
  DIR* const folder = opendir(path.c_str());
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder)) {  // NOLINT(concurrency-mt-unsafe): one thread.
    if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9') visit(dirfd(folder), entry->d_name);
  }
  closedir(folder);
}

void LookAtDescriptors(int pid) {
  ForEachNumberIn("/proc/" + std::to_string(pid) + "/fd", [](int folder, const char* name) {
    std::array<char, 64> text;
    [[maybe_unused]] const ssize_t size = readlinkat(folder, name, text.data(), text.size());
  });
}

int ToInt(const char* text) { return static_cast<int>(std::strtol(text, nullptr, 10)); }

bool HasRun(int pid, std::unordered_map<int, long>& clocks) {
  clockid_t clock = 0;
  timespec time{};
  return clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &time) == 0 &&
         std::exchange(clocks[pid], time.tv_nsec) != time.tv_nsec;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<int> files;
  for (int i = 1; i < argc; ++i) {
    if (files.emplace_back(open(argv[i], O_RDONLY)) < 0) return EXIT_FAILURE;
  }
  const int loadavg = open("/proc/loadavg", O_RDONLY);
  std::unordered_map<int, long> clocks;
  std::array<char, 65536> text{};
  for (int second = 0, last_pid = 0;; ++second, usleep(1'000'000)) {
    if (files.empty() || second % 15 == 0) {
      ForEachNumberIn("/proc", [&](int /*folder*/, const char* name) {
        if (files.empty() || HasRun(ToInt(name), clocks)) LookAtDescriptors(ToInt(name));
      });
    }
    for (const int file : files) {
      if (pread(file, text.data(), text.size(), 0) < 0) return EXIT_FAILURE;
    }
    const ssize_t size = pread(loadavg, text.data(), text.size() - 1, 0);
    if (size <= 0) return EXIT_FAILURE;
    text.at(size) = '\0';
    const int newest = ToInt(std::strrchr(text.data(), ' '));
    for (int pid = std::exchange(last_pid, newest) + 1; second > 0 && pid <= newest; ++pid) {
      LookAtDescriptors(pid);
    }
  }
}
