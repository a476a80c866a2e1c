#include "platform/probes/nvidia/nvml_session.h"

#include <iterator>
#include <memory>
#include <utility>

#include "platform/probes/nvidia/nvml_calls.h"
#include "platform/probes/nvidia/queries.h"

namespace accelstat::nvml {
namespace {

// A storm of errors must not keep one query busy. The next query takes the rest.
constexpr int kMaxEventsPerQuery = 256;

constexpr std::pair<const char*, GpmMetricId> kGpmMetrics[] = {
    {"busy", kGpmBusy}, {"sm", kGpmSms}, {"tensor", kGpmTensor}, {"dram", kGpmDram}};

Result AddMetrics(const Functions& nvml, GpmSample first, GpmSample second,
                  ValueTree::Dictionary& out) {
  const auto request = std::make_unique<GpmMetrics>();
  request->first = first;
  request->second = second;
  for (const auto& [name, id] : kGpmMetrics) request->metrics[request->count++].id = id;
  const Result result = nvml.nvmlGpmMetricsGet(request.get());
  for (size_t i = 0; result.ok() && i < std::size(kGpmMetrics); ++i) {
    const GpmMetric& metric = request->metrics[i];
    if (metric.result == kSuccess) out.push_back({kGpmMetrics[i].first, metric.value});
  }
  return result;
}

}  // namespace

absl::StatusOr<ValueTree> Session::Open(const std::vector<std::string>& paths) {
  if (nvml_) return ValueTree(1);
  absl::Status failure;
  for (const std::string& path : paths) {
    const absl::StatusOr<SharedLibrary> library = SharedLibrary::Load(path);
    failure.Update(library.status());
    if (!library.ok()) continue;
    const Functions functions{*library};
    if (const Result result = functions.nvmlInit_v2(); !result.ok()) {
      library->Unload();  // The next attempt must find the new library after an upgrade.
      return result.Error();
    }
    nvml_.emplace(functions);
    return ValueTree(1);
  }
  return failure;
}

void Session::Close() {
  if (!nvml_) return;
  for (auto& [bus_id, gpu] : gpus_) {
    if (gpu.events != nullptr) nvml_->nvmlEventSetFree(gpu.events);
    for (const auto& [instance, sample] : gpu.last_samples) nvml_->nvmlGpmSampleFree(sample);
    gpu = {.xid_counts = gpu.xid_counts, .last_xid = gpu.last_xid};
  }
  nvml_->nvmlShutdown();
  nvml_->library.Unload();
  nvml_.reset();
}

ValueTree Session::Xids(Device device, Gpu& gpu) {
  Result result;
  if (gpu.events == nullptr) {
    EventSet events = nullptr;
    if (result = nvml_->nvmlEventSetCreate(&events); !result.ok()) return result.Error();
    if (result = nvml_->nvmlDeviceRegisterEvents(device, kXidEvent, events); !result.ok()) {
      nvml_->nvmlEventSetFree(events);
      return result.Error();
    }
    gpu.events = events;
  }
  int taken = 0;
  for (Event event{}; taken < kMaxEventsPerQuery; ++taken) {
    if (result = nvml_->nvmlEventSetWait_v2(gpu.events, &event, 0); !result.ok()) break;
    ++gpu.xid_counts[event.data];
    gpu.last_xid = event.data;
  }
  // A GPU that has fallen off the bus fails this call too, and its last XID says why.
  if (taken == 0 && result.code != kTimeout && result.code != kGpuIsLost) return result.Error();
  ValueTree::Dictionary counts;
  for (const auto& [code, count] : gpu.xid_counts) counts.push_back({absl::StrCat(code), count});
  ValueTree::Dictionary response = {{"counts", counts}};
  if (gpu.last_xid) response.push_back({"last", *gpu.last_xid});
  return response;
}

ValueTree Session::Activity(Device device, Gpu& gpu) {
  const Functions& nvml = *nvml_;
  GpmSupport support;
  Result result = nvml.nvmlGpmQueryDeviceSupport(device, &support);
  if (result.ok() && support.supported == 0) result.code = kNotSupported;
  std::vector<Device> parts;
  if (result.ok()) result = ListParts(nvml, device, parts);

  // A sample that is not renewed is freed, so that no later query spans a gap.
  const std::map<uint32_t, GpmSample> earlier = std::exchange(gpu.last_samples, {});
  ValueTree::Array list;
  for (const Device part : parts) {
    uint32_t instance = UINT32_MAX;
    Attributes attributes{.gpu_slices = 1};
    if (result.ok() && part != device) result = nvml.nvmlDeviceGetGpuInstanceId(part, &instance);
    if (result.ok() && part != device) result = nvml.nvmlDeviceGetAttributes_v2(part, &attributes);
    // Several MIG devices can share one GPU instance.
    if (!result.ok() || gpu.last_samples.contains(instance)) continue;
    GpmSample sample = nullptr;
    if (result = nvml.nvmlGpmSampleAlloc(&sample); !result.ok()) continue;
    result = part == device ? nvml.nvmlGpmSampleGet(device, sample)
                            : nvml.nvmlGpmMigSampleGet(device, instance, sample);
    if (!result.ok()) {
      nvml.nvmlGpmSampleFree(sample);
      continue;
    }
    gpu.last_samples[instance] = sample;
    ValueTree::Dictionary item = {{"slices", attributes.gpu_slices}};
    if (earlier.contains(instance)) result = AddMetrics(nvml, earlier.at(instance), sample, item);
    list.emplace_back(item);
  }
  for (const auto& [instance, sample] : earlier) nvml.nvmlGpmSampleFree(sample);
  return result.OrError(list);
}

absl::StatusOr<ValueTree> Session::Answer(const LibraryQuery& query) {
  if (query.topic == kOpen) return Open(query.keys);
  if (query.topic == kClose) {
    Close();
    return ValueTree(1);
  }
  if (!nvml_) return absl::FailedPreconditionError("NVML is not loaded");
  if (query.topic == kDevices) return ListDevices(*nvml_);

  std::unique_lock lock(mutex_);
  Gpu& gpu = gpus_[query.subject];
  Device device = gpu.handle;
  lock.unlock();
  if (device == nullptr) {
    const Result result = nvml_->nvmlDeviceGetHandleByPciBusId_v2(query.subject.c_str(), &device);
    if (!result.ok()) return result.Error();
    const std::lock_guard again(mutex_);
    gpu.handle = device;
  }
  if (query.topic == kXids) return Xids(device, gpu);
  if (query.topic == kActivity) return Activity(device, gpu);
  if (std::optional<ValueTree> response = AnswerForDevice(*nvml_, device, query)) return *response;
  return absl::UnimplementedError(absl::StrCat("NVML has no query '", query.topic.name, "'"));
}

}  // namespace accelstat::nvml
