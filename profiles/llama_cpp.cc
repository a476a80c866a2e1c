// Parses what llama.cpp logs while it loads a model (src/llama-model.cpp), and its timings.
// Ollama's server log holds the same lines, or those of its own engine (ml/device.go).
#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "profiles/fields.h"
#include "profiles/lines.h"
#include "profiles/node_table.h"
#include "util/parse.h"

namespace accelstat::profiles {
namespace {

// A buffer's type is named for its device, as in CPU_Mapped. CUDA_Host is pinned host memory.
bool IsHostMemory(std::string_view device) {
  return device.starts_with("CPU") || device.ends_with("_Host") || device == "AMX" ||
         device == "BLAS";
}

// Parses `10.51 MiB`.
std::optional<double> ParseBinarySize(std::string_view text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {" GiB", 1 << 30}, {" MiB", 1 << 20}, {" KiB", 1 << 10}, {" B", 1}};
  for (const auto& [unit, bytes] : kUnits) {
    if (!absl::ConsumeSuffix(&text, unit)) continue;
    const std::optional<double> number = ParseAmount(text);
    return number ? ValidAmount(*number * bytes) : std::nullopt;
  }
  return std::nullopt;
}

class LlamaLog final : public LineFormat {
 public:
  void ReadLine(std::string_view line, bool /*unfinished*/) override {
    if (line.size() > kMaxLength) return;
    if (absl::StrContains(line, "loaded meta data with ") ||
        absl::StrContains(line, "loading model tensors")) {
      is_log_ = load_is_over_ = true;
    } else if (const auto layer =
                   ParseCount(Between(line, "load_tensors: layer ", " assigned to device "))) {
      const std::string_view rest = After(line, " assigned to device ").value_or("");
      if (Load* load = Current(load_.layers.contains(*layer)))
        load->layers[*layer] = rest.substr(0, rest.find(','));
    } else if (absl::StrContains(line, " layers to GPU") && absl::StrContains(line, "offloaded ")) {
      const std::optional<uint64_t> taken = ParseCount(Between(line, "offloaded ", "/"));
      const std::optional<uint64_t> all =
          ParseCount(Between(After(line, "offloaded ").value_or(""), "/", " "));
      if (!taken || !all || *taken > *all || *all == 0) return;
      if (Load* load = Current(load_.offloaded.has_value())) load->offloaded = {*taken, *all};
    } else if (const auto size = After(line, " buffer size =")) {
      ReadBuffer(line.substr(0, line.find(" buffer size =")), *size);
    } else if (const std::string_view message = Between(line, " msg=\"", "\" "); !message.empty()) {
      ReadOllamaBuffer(message, line);
    } else if (absl::StrContains(line, "constructing llama_context")) {
      std::erase_if(load_.buffers,
                    [](const auto& buffer) { return buffer.first.first != "model"; });
    } else if (absl::StrContains(line, " buffer type overridden to ")) {
      if (IsHostMemory(After(line, " overridden to ").value_or("")))
        load_.keeps_tensors_on_host = true;
    } else if (absl::StrContains(line, " time = ")) {
      ReadTiming(line);
    }
  }

  absl::StatusOr<Profile> Finish() override {
    if (!limit_.status().ok()) return limit_.status();
    Profile profile{.format = "llama.cpp", .unit = Unit::kLayers};
    for (const auto& [key, bytes] : load_.buffers)
      profile.buffers.push_back({key.second, key.first, bytes});
    AddLayers(profile);
    for (const Stage& stage : load_.timings) {
      profile.stages.push_back(stage);
      if (stage.calls.value_or(0) == 0) continue;
      profile.stages.back().seconds_per_run =
          stage.seconds / static_cast<double>(stage.calls.value_or(1));
      if (stage.name != "eval") continue;
      profile.runs = stage.calls;
      profile.run_seconds = profile.stages.back().seconds_per_run;
    }
    if (profile.nodes.empty() && !profile.runs) {
      if (!is_log_) return absl::NotFoundError("");
      return absl::InvalidArgumentError(
          "this log of llama.cpp does not say where the layers went. Run llama.cpp with -v");
    }
    if (profile.nodes.empty())
      profile.notes.emplace_back(
          "The log does not say where the layers went. Run llama.cpp with -v.");
    if (earlier_loads_ > 0) {
      profile.notes.push_back(absl::StrCat("The log holds ", earlier_loads_ + 1,
                                           " loads of a model, of which this is the last."));
    }
    return profile;
  }

 private:
  static constexpr size_t kMaxLength = 1'000;  // Longer lines are prompts and templates.

  struct Load {
    std::map<uint64_t, std::string> layers;                         // Logged only with -v.
    std::optional<std::pair<uint64_t, uint64_t>> offloaded;         // So many of so many layers.
    std::map<std::pair<std::string, std::string>, double> buffers;  // By purpose and device.
    bool keeps_tensors_on_host = false;
    std::vector<Stage> timings;
  };

  // Returns the load that a line on placement belongs to, or null if too much is kept.
  Load* Current(bool line_repeats) {
    if (std::exchange(load_is_over_, false) || line_repeats) {
      // llama.cpp first tries whether a model fits, and allocates nothing for that. Ollama logs
      // an estimate of the buffers before llama.cpp places the layers.
      const bool is_placed = load_.offloaded || !load_.layers.empty();
      if (is_placed && WeightBytes(true) + WeightBytes(false) > 0) ++earlier_loads_;
      load_ = {};
      limit_ = {};
    }
    return limit_.TryAdd(kMaxLength) ? &load_ : nullptr;
  }

  // `head` ends like `load_tensors: CUDA0 model`. Older builds leave out the word `model`.
  void ReadBuffer(std::string_view head, std::string_view size) {
    const std::optional<double> bytes = ParseBinarySize(size);
    const size_t colon = head.rfind(": ");
    if (!bytes || colon == std::string_view::npos) return;
    const std::string_view words = absl::StripAsciiWhitespace(head.substr(colon + 1));
    const std::string device(words.substr(0, words.find(' ')));
    const std::string purpose(absl::StripAsciiWhitespace(words.substr(device.size())));
    if (head.substr(0, colon).ends_with("load_tensors")) {
      if (Load* load = Current(false)) load->buffers[{"model", device}] += *bytes;
    } else if ((purpose == "KV" || purpose == "compute") && limit_.TryAdd(head.size())) {
      // A model may have two caches, but the compute buffer is logged again when it is resized.
      double& sum = load_.buffers[{purpose, device}];
      sum = purpose == "KV" ? sum + *bytes : *bytes;
    }
  }

  void ReadOllamaBuffer(std::string_view message, std::string_view line) {
    const std::string purpose = message == "model weights"   ? "model"
                                : message == "kv cache"      ? "KV"
                                : message == "compute graph" ? "compute"
                                                             : "";
    const std::string device(Between(line, " device=", " "));
    const std::optional<double> bytes = ParseBinarySize(Between(line, " size=\"", "\""));
    if (purpose.empty() || device.empty() || !bytes) return;
    if (Load* load = Current(load_.buffers.contains({purpose, device})))
      load->buffers[{purpose, device}] = *bytes;
  }

  // The server logs these for each request, so they are added up.
  void ReadTiming(std::string_view line) {
    for (const std::string_view name : {"prompt eval", "eval", "load"}) {
      const std::optional<double> milliseconds =
          ParseAmount(Between(line, absl::StrCat(name, " time = "), " ms"));
      if (!milliseconds) continue;
      auto stage = std::ranges::find(load_.timings, name, &Stage::name);
      if (stage == load_.timings.end()) {
        stage = load_.timings.insert(
            stage, {.table = "Timings (a call is a token)", .name = std::string(name)});
      }
      stage->seconds += *milliseconds / 1e3;
      const std::string_view rest =
          absl::StripLeadingAsciiWhitespace(After(line, " ms /").value_or(""));
      if (const auto tokens = ParseCount(Between(rest, "", " ")))
        stage->calls = stage->calls.value_or(0) + *tokens;
      return;
    }
  }

  double WeightBytes(bool on_host) const {
    double sum = 0;
    for (const auto& [key, bytes] : load_.buffers) {
      if (key.first == "model" && IsHostMemory(key.second) == on_host) sum += bytes;
    }
    return sum;
  }

  void AddLayers(Profile& profile) const {
    const auto add = [&](std::string name, const std::string& device, uint64_t count) {
      if (count == 0) return;
      profile.nodes.push_back({.name = std::move(name),
                               .type = "layer",
                               .device = device,
                               .place = IsHostMemory(device) ? Place::kCpu : Place::kAccelerator,
                               .nodes = count,
                               .cost = {.per_run = static_cast<double>(count)}});
    };
    std::vector<std::string> devices;
    for (const Buffer& buffer : profile.buffers) {
      if (buffer.purpose == "model" && !IsHostMemory(buffer.device))
        devices.push_back(buffer.device);
    }
    const bool all_on_host = devices.empty() && WeightBytes(true) > 0;
    if (!load_.layers.empty()) {
      for (auto first = load_.layers.begin(); first != load_.layers.end();) {
        const auto end = std::find_if(first, load_.layers.end(), [&](const auto& layer) {
          return layer.second != first->second;
        });
        const uint64_t last = std::prev(end)->first;
        add(last == first->first ? absl::StrCat("layer ", last)
                                 : absl::StrCat("layers ", first->first, " to ", last),
            first->second, std::distance(first, end));
        first = end;
      }
    } else if (load_.offloaded) {
      // A build that could offload logs what it was asked for, even if it found no GPU.
      const uint64_t taken = all_on_host ? 0 : load_.offloaded->first;
      add("offloaded layers", devices.empty() ? "GPU" : absl::StrJoin(devices, "+"), taken);
      add("other layers", "CPU", load_.offloaded->second - taken);
    } else if (all_on_host) {
      add("all layers", "CPU", 1);
      profile.model_nodes = {.on_cpu = 1};  // Their number is not known.
    }
    // Options such as --cpu-moe leave most of an offloaded layer on the CPU.
    if (!profile.nodes.empty() && CountNodes(profile.nodes).on_cpu == 0 &&
        (load_.keeps_tensors_on_host || WeightBytes(true) > WeightBytes(false))) {
      profile.nodes.push_back({.name = "weights in host memory", .type = "weights", .nodes = 0});
      profile.notes.emplace_back(
          "Every layer is offloaded, but weights stay in host memory, so the CPU may do much of "
          "the work.");
    }
  }

  SizeLimit limit_;
  Load load_;
  uint64_t earlier_loads_ = 0;
  bool load_is_over_ = false;
  bool is_log_ = false;
};

}  // namespace

std::unique_ptr<LineFormat> MakeLlamaParser() { return std::make_unique<LlamaLog>(); }

}  // namespace accelstat::profiles
