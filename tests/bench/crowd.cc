// Real processes for the benchmark's scan of /proc:
//
//   crowd SLEEPERS DESCRIPTORS_EACH STARTS_PER_SECOND LIFE_MS
//
// Beside the sleepers, five processes wake every 50 ms, and short-lived ones start at the given
// rate. All end with their pid namespace.

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

int main(int argc, char** argv) {
  if (argc != 5) return EXIT_FAILURE;
  const auto sleepers = std::strtol(argv[1], nullptr, 10);
  const auto descriptors = std::strtol(argv[2], nullptr, 10);
  const auto starts_per_second = std::strtol(argv[3], nullptr, 10);
  const std::chrono::milliseconds life(std::strtol(argv[4], nullptr, 10));
  if (starts_per_second <= 0) return EXIT_FAILURE;
  while (open("/dev/null", O_RDONLY) + 1 < descriptors) continue;
  (void)std::signal(SIGCHLD, SIG_IGN);
  constexpr int kBusy = 5;
  for (auto made = 0L; made < sleepers + kBusy; ++made) {
    const pid_t child = fork();
    if (child < 0) return EXIT_FAILURE;
    if (child > 0) continue;
    while (true) made < kBusy ? usleep(50'000) : pause();
  }
  if (std::puts("ready") < 0 || std::fflush(stdout) != 0) return EXIT_FAILURE;
  for (auto due = std::chrono::steady_clock::now();; std::this_thread::sleep_until(due)) {
    if (fork() == 0) {
      std::this_thread::sleep_for(life);
      _exit(0);
    }
    due += std::chrono::microseconds(1'000'000 / starts_per_second);
  }
}
