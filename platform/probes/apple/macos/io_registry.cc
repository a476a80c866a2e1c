#include "platform/probes/apple/macos/io_registry.h"

#include <array>

#include "platform/probes/apple/macos/mach.h"

namespace accelstat::mac {
namespace {

std::string ReadIoName(int (*call)(uint32_t, char*), uint32_t entry) {
  std::array<char, 128> name{};  // An io_name_t.
  if (call(entry, name.data()) != 0) return "";
  name.back() = '\0';
  return name.data();
}

}  // namespace

std::vector<IoRegistry::Object> IoRegistry::CollectEntries(uint32_t iterator) const {
  const Object owned(iterator, calls_.release);
  std::vector<Object> entries;
  for (uint32_t entry = 0; iterator != 0 && (entry = calls_.next(iterator)) != 0;) {
    entries.emplace_back(entry, calls_.release);
  }
  return entries;
}

absl::StatusOr<std::vector<IoRegistry::Object>> IoRegistry::Match(const std::string& type) const {
  if (absl::Status status = Missing(cf_, calls_); !status.ok()) return status;
  uint32_t iterator = 0;
  if (const int result = calls_.match(0, calls_.matching(type.c_str()), &iterator); result != 0) {
    return MachFailure("IOServiceGetMatchingServices", result);
  }
  std::vector<Object> services = CollectEntries(iterator);
  if (services.empty()) return absl::NotFoundError("the I/O registry has no " + type);
  return services;
}

std::string IoRegistry::NameOf(const Object& entry) const {
  return ReadIoName(calls_.name, entry.id());
}

ValueTree IoRegistry::Describe(const Object& entry, const std::vector<std::string>& keys) const {
  ValueTree::Dictionary fields = {{"name", NameOf(entry)},
                                  {"class", ReadIoName(calls_.type, entry.id())}};
  if (uint64_t id = 0; calls_.id(entry.id(), &id) == 0) fields.push_back({"id", id});
  for (const std::string& key : keys) {
    const CfOwned value = cf_.Own(calls_.property(entry.id(), cf_.String(key).get(), nullptr, 0));
    if (value) fields.push_back({key, cf_.Convert(value.get())});
  }
  return fields;
}

void IoRegistry::AddDescendants(const Object& entry, const std::vector<std::string>& keys,
                                int levels, ValueTree::Array& found) const {
  uint32_t iterator = 0;
  if (levels == 0 || calls_.children(entry.id(), "IOService", &iterator) != 0) return;
  for (const Object& child : CollectEntries(iterator)) {
    found.push_back(Describe(child, keys));
    // Clients have no children and are numerous, so skip the call for them.
    if (!found.back()["class"].text().ends_with("Client")) {
      AddDescendants(child, keys, levels - 1, found);
    }
  }
}

absl::StatusOr<ValueTree> IoRegistry::Query(const LibraryQuery& query) const {
  const absl::StatusOr<std::vector<Object>> services = Match(query.subject);
  if (!services.ok()) return services.status();
  ValueTree::Array found;
  for (const Object& service : *services) {
    // Clients are not registered and so cannot be matched. They are found below their service.
    if (query.topic == mac_topic::kClients) {
      AddDescendants(service, query.keys, /*levels=*/3, found);
    } else {
      found.push_back(Describe(service, query.keys));
    }
  }
  return ValueTree(std::move(found));
}

}  // namespace accelstat::mac
