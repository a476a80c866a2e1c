// Real processes for the benchmark's scan of /proc: `crowd SLEEPERS DESCRIPTORS_EACH`.
// Five more wake every 50 ms, and two a second live for 200 ms. All end with their pid namespace.

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  const auto sleepers = std::strtol(argv[1], nullptr, 10);
  const auto descriptors = std::strtol(argv[2], nullptr, 10);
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
  while (true) {
    if (fork() == 0) _exit(usleep(200'000));
    usleep(500'000);
  }
}
