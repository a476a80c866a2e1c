// The probe's side of NVML: opens and closes it, and says what its errors mean.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/snapshot.h"
#include "platform/os/os.h"
#include "platform/probes/nvidia/queries.h"

namespace accelstat::nvidia {

// The answer to a query, or why there is none.
struct Reply {
  bool ok() const { return status.ok(); }
  bool unsupported() const { return absl::IsUnimplemented(status); }
  // Describes the query for `doctor`. `gives` names the source, if it worked.
  Source ToSource(std::string name, std::string_view gives, const std::string& bus_id) const;

  absl::Status status;
  std::string cure;
  ValueTree value;     // Empty after an error.
  uint64_t error = 0;  // NVML's own code, if it gave one.
};

// A Reply for a figure that cannot be had, although nothing is broken.
Reply Absent(std::string_view cause, std::string_view cure = "");

Reply Ask(Os& os, const LibraryTopic& topic, const std::string& bus_id = "",
          std::vector<std::string> keys = {});

// Converts a percentage to a ratio. Returns nothing for a value outside 0 to 100.
std::optional<double> RatioOf(const ValueTree& percent);

class Connection {
 public:
  // An empty `path` stands for the usual places.
  Connection(Os& os, const std::string& path);

  // Opens NVML unless it is open. A failed attempt is repeated only every few seconds.
  const Reply& Open();
  // Fails while a call hangs in NVML, which then still holds the driver.
  Reply Close();

  // NVML takes seconds to start a GPU that nothing else holds, in nvmlInit or in the first call for
  // that GPU. Returns whether `reply` timed out so soon after opening that this may be the cause.
  bool IsStarting(const Reply& reply) const;
  // Changes each time that NVML is opened.
  uint64_t epoch() const { return epoch_; }

 private:
  Os& os_;
  std::vector<std::string> paths_;
  bool may_be_open_ = false;
  std::optional<Reply> opened_;
  Instant first_attempt_;
  Instant last_attempt_;
  uint64_t epoch_ = 0;
};

}  // namespace accelstat::nvidia
