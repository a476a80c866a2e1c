#include "platform/probes/intel/gt.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "metrics/source.h"
#include "platform/os/files.h"

namespace accelstat {

// From intel_gt_sysfs_pm.c of i915, and xe_gt_freq.c, xe_gt_idle.c and xe_gt_throttle.c of xe.
struct GtFiles {
  std::string_view actual;
  std::string_view requested;
  std::string_view limit;
  std::string_view max;
  bool clock_wakes = false;
  std::string_view idle_folder;
  uint64_t idle_modulus = 0;
  std::string_view throttle_folder;
  std::string_view reason_prefix;
};

namespace {

constexpr uint64_t kWrap32 = uint64_t{1} << 32U;

constexpr GtFiles kI915 = {.actual = "/rps_act_freq_mhz",
                           .requested = "/rps_cur_freq_mhz",
                           .limit = "/rps_max_freq_mhz",
                           .max = "/rps_RP0_freq_mhz",
                           .idle_modulus = kWrap32,
                           .reason_prefix = "throttle_reason_"};
constexpr GtFiles kOldI915 = {.actual = "/gt_act_freq_mhz",
                              .requested = "/gt_cur_freq_mhz",
                              .limit = "/gt_max_freq_mhz",
                              .max = "/gt_RP0_freq_mhz",
                              .idle_folder = "/power",
                              .idle_modulus = kWrap32,
                              .reason_prefix = "throttle_reason_"};
constexpr GtFiles kXe = {.actual = "/freq0/act_freq",
                         .requested = "/freq0/cur_freq",
                         .limit = "/freq0/max_freq",
                         .max = "/freq0/rp0_freq",
                         .clock_wakes = true,
                         .idle_folder = "/gtidle",
                         .throttle_folder = "/freq0/throttle",
                         .reason_prefix = "reason_"};

// This file is 1 while the GT is throttled for any reason, even one without a file of its own.
constexpr char kAnyReason[] = "status";

}  // namespace

Gt::Gt(Os& os, const GtFiles& files, std::string name, std::string folder)
    : files_(&files), name_(std::move(name)), folder_(std::move(folder)) {
  const std::string idle_folder = absl::StrCat(folder_, files.idle_folder);
  std::vector<std::string> names;
  idle_listed_ = Store(os.List(idle_folder), names);
  for (const std::string& file : std::exchange(names, {})) {
    // Old chips count the deeper states rc6p and rc6pp separately from rc6.
    if (file == "idle_residency_ms" ||
        (file.starts_with("rc6") && file.ends_with("_residency_ms"))) {
      idle_paths_.push_back(absl::StrCat(idle_folder, "/", file));
    }
  }
  const std::string throttle_folder = absl::StrCat(folder_, files.throttle_folder);
  throttle_listed_ = Store(os.List(throttle_folder), names);
  for (const std::string& file : names) {
    std::string_view reason = file;
    if (absl::ConsumePrefix(&reason, files.reason_prefix) || file == kAnyReason) {
      throttle_paths_[std::string(reason)] = absl::StrCat(throttle_folder, "/", file);
    }
  }
}

absl::StatusOr<std::vector<Gt>> Gt::FindAll(Os& os, const DrmDevice& device) {
  const bool xe = device.driver == "xe";
  const absl::StatusOr<std::vector<std::string>> found =
      xe ? ListXeGts(os, device) : ListNumbered(os, device.folder + "/gt", "gt");
  if (!found.ok() && !absl::IsNotFound(found.status())) return found.status();
  std::vector<Gt> gts;
  for (const std::string& entry : OrEmpty(found)) {
    gts.push_back(xe ? Gt(os, kXe, std::string(BaseName(entry)), entry)
                     : Gt(os, kI915, entry, absl::StrCat(device.folder, "/gt/", entry)));
  }
  if (!gts.empty()) return gts;
  if (xe) return absl::NotFoundError("the driver lists no GT");
  // The card's own files merge all GTs, so they are used only if there are no files per GT.
  return std::vector{Gt(os, kOldI915, "gt0", device.folder)};
}

int Gt::number() const { return ParseInteger<uint8_t>(name_.substr(2)).value_or(0); }

bool Gt::clock_wakes() const { return files_->clock_wakes; }

bool Gt::SharesTileWith(const Gt& other) const {
  return absl::StripSuffix(folder_, name_) == absl::StripSuffix(other.folder_, other.name_);
}

absl::Status Gt::ReadClock(Os& os, Clock& clock) {
  const auto read = [&](std::string_view file, std::optional<double>& hertz) {
    return Store(ReadMegahertz(os, absl::StrCat(folder_, file)), hertz);
  };
  // xe asks its firmware for the limit and waits for the answer, and forces the GT awake to read
  // the requested clock: see xe_guc_pc.c.
  const bool read_all = !last_clock_ || !files_->clock_wakes;
  clock = {.name = name_};
  absl::Status status = read(files_->actual, clock.hertz);
  if (read_all || clock.hertz > 0) {
    read(files_->requested, clock.requested_hertz).IgnoreError();
  } else {
    clock.requested_hertz = last_clock_->requested_hertz;
  }
  if (read_all) {
    read(files_->limit, clock.limit_hertz).IgnoreError();
    read(files_->max, clock.max_hertz).IgnoreError();
  } else {
    clock.limit_hertz = last_clock_->limit_hertz;
    clock.max_hertz = last_clock_->max_hertz;
  }
  last_clock_ = clock;
  return status;
}

absl::StatusOr<Count> Gt::ReadIdle(Os& os) const {
  if (!idle_listed_.ok()) return idle_listed_;
  if (idle_paths_.empty())
    return absl::NotFoundError(absl::StrCat(folder_, " has no idle residency"));
  Count count{
      .rule = {.unit = 1e-3, .modulus = files_->idle_modulus, .max_burst = 1, .counts_idle = true}};
  for (const std::string& path : idle_paths_) {
    const absl::StatusOr<uint64_t> millis = ReadNumber(os, path);
    if (!millis.ok()) return millis.status();
    count.raw += *millis;
  }
  if (count.rule.modulus > 0) count.raw %= count.rule.modulus;
  count.time = os.Now();
  return count;
}

absl::Status Gt::ReadThrottling(Os& os, std::map<std::string, bool>& throttled) const {
  if (!throttle_listed_.ok()) return throttle_listed_;
  if (throttle_paths_.empty()) {
    return absl::NotFoundError(absl::StrCat(folder_, " has no throttle reasons"));
  }
  absl::Status failure;
  std::optional<bool> any;
  bool explained = false;
  for (const auto& [reason, path] : throttle_paths_) {
    const absl::StatusOr<uint64_t> flag = ReadNumber(os, path, 1);
    KeepWorst(failure, flag.status());
    if (!flag.ok()) continue;
    if (reason == kAnyReason) {
      any = *flag == 1;
    } else {
      explained = explained || *flag == 1;
      throttled[reason] |= *flag == 1;
    }
  }
  if (any && failure.ok()) throttled["other"] |= *any && !explained;
  return failure;
}

}  // namespace accelstat
