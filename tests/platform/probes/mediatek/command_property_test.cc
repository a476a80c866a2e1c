// Random overlapping commands, in a ring of the real size that is read at random times.
#include <algorithm>
#include <deque>
#include <random>

#include "absl/strings/str_join.h"
#include "tests/platform/probes/mediatek/board_rig.h"

namespace accelstat {
namespace {

struct Job {
  int64_t start = 0;  // Microseconds on our clock.
  int64_t end = 0;
  int pid = 0;
};

// Returns the busy time of the jobs of `pid` (0 for all) up to `until`. Jobs are ordered by start.
double UnionSeconds(const std::vector<Job>& jobs, int pid, int64_t until) {
  int64_t sum = 0;
  int64_t covered = 0;
  for (const Job& job : jobs) {
    if (pid != 0 && job.pid != pid) continue;
    sum += std::max<int64_t>(std::min(job.end, until) - std::max(job.start, covered), 0);
    covered = std::max(covered, job.end);
  }
  return static_cast<double>(sum) / 1e6;
}

class CommandPropertyTest : public BoardRig, public ::testing::WithParamInterface<int> {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  }

  // Times are on a coarse grid, so that many tie, and an address is used again once it is free.
  std::multimap<int64_t, std::string> MakeLines(bool layout_c) {
    const int64_t offset = Between(-900'000'000, 900'000'000);
    const double speed = 1 + static_cast<double>(Between(-100, 100)) * 1e-6;
    std::multimap<int64_t, std::string> lines;
    const auto add = [&](int64_t time, const std::string& payload) {
      const double stamp = static_cast<double>(time + offset) * speed / 1e6;
      lines.emplace(time, absl::StrFormat("[%12.6f] 7:%s\n", stamp, payload));
    };
    std::vector<int64_t> free_from(64);
    std::map<int, int> counts;
    for (const Job& job : jobs) {
      const auto slot = std::find_if(free_from.begin(), free_from.end(),
                                     [&](int64_t time) { return time <= job.start; });
      *slot = job.end;
      const std::string id =
          layout_c
              ? absl::StrFormat("inf_id=0x1%07x%08x", job.pid, counts[job.pid]++)
              : absl::StrFormat("tgid=%d,kid=0x%x,sc_rets=0x0", job.pid, slot - free_from.begin());
      if (layout_c) add(job.start, absl::StrCat("enque,", id, ",tgid=", job.pid));
      add(job.start, "start," + id);
      add(job.end, "done," + id);
      if (layout_c) add(job.end, "deque," + id + ",c_ret=0x0");
    }
    return lines;
  }

  std::mt19937_64 random{static_cast<uint64_t>(GetParam())};
  std::vector<Job> jobs;
};

TEST_P(CommandPropertyTest, BusyTimeIsTheTrueUnion) {
  const bool layout_c = GetParam() % 2 == 0;
  for (int64_t time = 1'001'001'000; jobs.size() < 5000;) {
    time += Between(0, 200) == 0 ? Between(0, 2000) * 1000 : Between(0, 8) * 1000;
    const int64_t length = Between(0, 500) == 0 ? Between(0, 3000) : Between(0, 6);
    jobs.push_back({time, time + length * 1000, static_cast<int>(Between(101, 103))});
  }
  for (const int pid : {101, 102, 103}) AddApuUser(pid, absl::StrCat("p", pid));
  const std::multimap<int64_t, std::string> lines = MakeLines(layout_c);
  os.files[kApuLog] = "";
  Sample();

  std::deque<std::string> ring;
  auto next = lines.begin();
  double lag = INFINITY;
  for (int idle_reads = 0; idle_reads < 2; idle_reads += next == lines.end() ? 1 : 0) {
    const absl::Duration wait = absl::Microseconds(Between(950'000, 4'000'000));
    const int64_t now = absl::ToInt64Microseconds(os.now + wait);
    for (; next != lines.end() && next->first <= now; ++next) ring.push_back(next->second);
    while (ring.size() > (layout_c ? 6000U : 3000U)) ring.pop_front();
    os.files[kApuLog] = absl::StrJoin(ring, "");
    Sample(wait);
    // The count never leads. It lags by at most the uncertainty of the log's clock: the shortest
    // delay so far from a line to its read, plus the allowed drift.
    if (next != lines.begin())
      lag = std::min(lag, static_cast<double>(now - std::prev(next)->first) / 1e6);
    lag += absl::ToDoubleSeconds(wait) * 0.001;
    const double truth = UnionSeconds(jobs, 0, now);
    ASSERT_LE(Value(kApuBusy), truth * 1.0002 + 0.005);
    ASSERT_GE(Value(kApuBusy), truth - lag - 0.005);
  }
  EXPECT_GT(lines.size(), 3 * ring.size()) << "the ring has turned over";
  const auto near = [&](int pid) {
    const double truth = UnionSeconds(jobs, pid, INT64_MAX);
    return ::testing::DoubleNear(truth,
                                 truth * 0.0002);  // The clocks differ by up to half of that.
  };
  EXPECT_THAT(Value(kApuBusy), near(0));
  for (const int pid : {101, 102, 103}) EXPECT_THAT(BusyOf(absl::StrCat("p", pid)), near(pid));
  EXPECT_EQ(snapshot.devices[0].executions.at(layout_c ? "completed" : "unknown").total, 5000);
  EXPECT_EQ(Value("probe_lost_events_total{probe='mediatek'}"), 0);
}

INSTANTIATE_TEST_SUITE_P(Seed, CommandPropertyTest, ::testing::Range(0, 20));

}  // namespace
}  // namespace accelstat
