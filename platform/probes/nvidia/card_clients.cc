#include "platform/probes/nvidia/card_clients.h"

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace accelstat::nvidia {
namespace {

// The last work of a client shows in the window after it has gone, or in the one after that.
constexpr absl::Duration kKeepClosed = absl::Milliseconds(2500);

// The kernel cuts nvidia-cuda-mps-server to this. The work of all its clients is booked to it.
constexpr std::string_view kMpsServer = "nvidia-cuda-mps";

const ListedProcess* FindListed(const Card& card, const OwnerReading& owner) {
  if (!card.processes() || !owner.pid) return nullptr;
  const auto found = card.processes()->find(*owner.pid);
  return found == card.processes()->end() ? nullptr : &found->second;
}

bool UsesMps(const Card& card, const FollowedProcess& process) {
  const ListedProcess* const listed = FindListed(card, process.owner);
  return listed != nullptr && (listed->mps || process.owner.labels.process == kMpsServer);
}

// Replaces the card's own line on time per process, unless that line has a cause already.
void ExplainNoTime(const Card& card, const Reply& why, std::vector<Source>& sources) {
  for (Source& source : sources) {
    if (source.device == card.bus_id() && source.name == "time per process" &&
        source.state == SourceState::kWorking) {
      source = why.ToSource(source.name, "", card.bus_id());
    }
  }
}

}  // namespace

CardClients::Client& CardClients::Note(const OwnerReading& owner, Instant now) {
  const auto [entry, is_new] = clients_.try_emplace(owner.key);
  Client& client = entry->second;
  if (is_new) {
    client.id = absl::StrCat(++serial_);
    client.busy.fill({.since = now});
  }
  client.owner = owner;
  client.seen = now;
  return client;
}

void CardClients::AddReadings(const Card& card, const ProcessView& view,
                              const std::set<std::string>& holders, Instant now, Readings& out) {
  const LoadWindow& window = card.window();
  const bool has_mps = absl::c_any_of(
      view.scan.processes, [&](const FollowedProcess& process) { return UsesMps(card, process); });
  const bool lists_everyone = card.processes() && !view.foreign_pids && !has_mps;
  if (view.foreign_pids) {
    ExplainNoTime(card,
                  Absent("in a container or under WSL2, NVML's pids may name other processes",
                         "Give a container the host's pids: docker run --pid=host"),
                  out.sources);
  } else if (has_mps) {
    ExplainNoTime(card, Absent("under MPS, the driver books the clients' work to the server"),
                  out.sources);
  }

  std::set<std::string> alive;
  std::map<std::string, std::optional<uint64_t>> attached;  // With the bytes that each holds.
  for (const FollowedProcess& process : view.scan.processes) {
    const OwnerReading& owner = process.owner;
    alive.insert(owner.key);
    const bool holds = holders.contains(owner.key);
    const ListedProcess* const listed =
        holds || !view.foreign_pids ? FindListed(card, owner) : nullptr;
    // CUDA opens the node of every GPU, so the node counts only where the lists may leave out a
    // user. They can miss a context that lasts a moment, which matters for a watched process.
    const bool unlisted_watched =
        owner.watched && !view.listed_on_any_gpu.contains(owner.pid.value_or(0));
    if (listed == nullptr && !(holds && (!lists_everyone || unlisted_watched))) continue;
    attached[owner.key] = listed != nullptr ? listed->bytes : std::nullopt;
    Note(owner, now).timed =
        !view.foreign_pids && !UsesMps(card, process) && (listed != nullptr || !has_mps);
  }
  std::erase_if(clients_, [&](const auto& entry) {
    const Client& client = entry.second;
    return !attached.contains(entry.first) && (!client.timed || now - client.seen > kKeepClosed);
  });

  for (auto& [key, client] : clients_) {
    ClientReading reading{.bus_id = card.bus_id(),
                          .id = client.id,
                          .owner = key,
                          .time = now,
                          .closed = !attached.contains(key),
                          .uncounted = window.seconds > kRingSeconds};
    if (const std::optional<uint64_t> bytes = reading.closed ? std::nullopt : attached.at(key)) {
      const bool own_memory = card.memory_location() == Location::kDevice;
      reading.memory = {{own_memory ? "vram" : "system", card.memory_location(), *bytes}};
    }
    if (client.timed && window.processes) {
      const auto sampled = window.processes->find(client.owner.pid.value_or(0));
      reading.engines.emplace();
      for (size_t i = 0; i < kEngines.size(); ++i) {
        const double ratio = sampled == window.processes->end() ? 0 : sampled->second[i];
        if (card.window_is_new()) AddLoad(ratio, window, client.busy[i]);
        if (i > 0 && client.busy[i].total == 0 && ratio == 0) continue;
        reading.engines->push_back({{kEngines[i]}, Count{.time = now, .summed = client.busy[i]}});
      }
    } else if (reading.closed) {
      continue;
    }
    if (!alive.contains(key)) out.owners.emplace_back(client.owner).exited = true;
    out.clients.push_back(std::move(reading));
  }
}

}  // namespace accelstat::nvidia
