#include "platform/probes/amd/kfd.h"

#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "metrics/source.h"
#include "platform/os/files.h"
#include "util/parse.h"
#include "util/status.h"

namespace accelstat::amd {
namespace {

constexpr char kTopologyNodes[] = "/sys/class/kfd/kfd/topology/nodes";
constexpr char kKfdProcesses[] = "/sys/class/kfd/kfd/proc";

// Returns the ids of the GPUs to which a process can submit work.
std::set<std::string> GpusWithQueues(Os& os, const std::string& process) {
  std::set<std::string> ids;
  for (const std::string& queue : OrEmpty(os.List(process + "/queues"))) {
    ids.insert(OrEmpty(ReadWord(os, absl::StrCat(process, "/queues/", queue, "/gpuid"))));
  }
  return ids;
}

}  // namespace

void Kfd::ReadTopology(Os& os, const std::vector<DrmDevice>& gpus) {
  bus_ids_.clear();
  const absl::StatusOr<std::vector<std::string>> nodes = ListNumbered(os, kTopologyNodes, "");
  topology_failure_ = nodes.status();
  for (const std::string& node : OrEmpty(nodes)) {
    const std::string folder = absl::StrCat(kTopologyNodes, "/", node);
    const absl::StatusOr<std::string> id = ReadWord(os, folder + "/gpu_id");
    KeepWorst(topology_failure_, id.status());
    if (id.value_or("0") == "0") continue;  // A CPU has the id 0.
    const std::string properties = OrEmpty(ReadFile(os, folder + "/properties"));
    const std::string render_node = absl::StrCat(
        "/dev/dri/renderD", FindValue(properties, "drm_render_minor", ' ').value_or(""));
    for (const DrmDevice& gpu : gpus) {
      if (absl::c_linear_search(gpu.nodes, render_node)) bus_ids_[*id] = gpu.bus_id;
    }
  }
}

void Kfd::ReadProcess(Os& os, int pid, const std::vector<DrmDevice>& gpus, RocmUses& found) {
  const std::string folder = absl::StrCat(kKfdProcesses, "/", pid);
  for (const std::string& file : OrEmpty(ListNumbered(os, folder, "vram_"))) {
    const std::string id(absl::StripPrefix(file, "vram_"));
    RocmUse use{.pid = pid};
    Store(ReadNumber(os, absl::StrCat(folder, "/", file), kMaxMemoryBytes), use.vram_bytes)
        .IgnoreError();
    if (use.vram_bytes.value_or(0) == 0 && !GpusWithQueues(os, folder).contains(id)) continue;
    // A container that is not given the GPU cannot read its id, but one GPU needs none.
    if (!bus_ids_.contains(id) && gpus.size() > 1) {
      found.failure = topology_failure_.ok()
                          ? absl::DataLossError("KFD's topology names no GPU with the id " + id)
                          : topology_failure_;
      continue;
    }
    use.bus_id = bus_ids_.contains(id) ? bus_ids_.at(id) : gpus.front().bus_id;
    found.uses.push_back(std::move(use));
  }
}

RocmUses Kfd::Read(Os& os, const std::vector<DrmDevice>& gpus) {
  const absl::StatusOr<std::vector<std::string>> pids = ListNumbered(os, kKfdProcesses, "");
  RocmUses found{.failure = pids.status()};
  if (!pids.ok() || pids->empty()) return found;
  if (discovery_.Due(os.Now())) ReadTopology(os, gpus);
  for (const std::string& name : *pids) {
    if (const std::optional<int> pid = ParseInteger<int>(name)) ReadProcess(os, *pid, gpus, found);
  }
  return found;
}

void RedactTopology(std::string_view request, std::string& response) {
  if (!request.starts_with(absl::StrCat("read ", kTopologyNodes))) return;
  std::string kept;
  for (const std::string_view line : absl::StrSplit(response, '\n', absl::SkipEmpty())) {
    if (!line.starts_with("unique_id") && !line.starts_with("hive_id")) {
      absl::StrAppend(&kept, line, "\n");
    }
  }
  response = std::move(kept);
}

}  // namespace accelstat::amd
