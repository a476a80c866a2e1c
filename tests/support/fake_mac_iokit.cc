// The fake IOReport and IOKit.
#include <cstring>
#include <stdexcept>

#include "absl/strings/str_split.h"
#include "tests/support/fake_mac_state.h"

namespace accelstat::fake_mac {
namespace {

using Entries = std::vector<const FakeMac::Entry*>;

uint32_t OpenPort(Entries entries) {
  Current().ports[++Current().last_port] = std::move(entries);
  return Current().last_port;
}

uint32_t Iterate(const std::vector<FakeMac::Entry>& entries) {
  Entries rest;
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) rest.push_back(&*entry);
  return OpenPort(rest);
}

int ClosePort(uint32_t port) {
  if (Current().ports.erase(port) == 0) throw std::logic_error("no such port");
  return 0;
}

const FakeMac::Entry& EntryAt(uint32_t port) { return *Current().ports.at(port).at(0); }

int CopyName(const std::string& name, char* out) {
  std::memcpy(out, name.c_str(), name.size() + 1);
  return 0;
}

Ref CreateChannel(const std::string& subject, const FakeMac::Channel& channel) {
  std::string element(64, '\0');
  std::memcpy(&element[24], &channel.updated, 8);
  const Ref object = CreateDictionary({{"RawElements", Create(ValueTree::Data{element})}});
  Object& made = Use(object, kDictionary);
  made.channel = &channel;
  // The channel owns the strings that its getters return, stored without a key.
  const auto keep = [&](const std::string& text) {
    made.items.insert(made.items.end(), {Create(ValueTree("")), Create(ValueTree(text))});
  };
  const std::pair<std::string, std::string> groups = absl::StrSplit(subject, '/');
  keep(channel.name);
  keep(channel.unit + " ");
  keep(groups.first);
  keep(groups.second);
  for (const auto& [name, residency] : channel.states) keep(name);
  return object;
}

// `subjects` has one subject on each line.
Ref CreateChannels(const std::string& subjects) {
  const FakeMac& mac = *Current().mac;
  const std::vector<std::string> list = absl::StrSplit(subjects, '\n');
  Object array{kArray};
  for (const std::string& subject : list) {
    const bool dropped = list.size() > 1 &&
                         (mac.refused.contains(subject) || mac.dropped_if_merged.contains(subject));
    if (dropped || !mac.channels.contains(subject)) continue;
    for (const FakeMac::Channel& channel : mac.channels.at(subject)) {
      array.items.push_back(CreateChannel(subject, channel));
    }
  }
  const Ref dictionary = CreateDictionary({{"IOReportChannels", Create(std::move(array))}});
  Use(dictionary, kDictionary).value = subjects;
  return dictionary;
}

const FakeMac::Channel& ChannelOf(Ref object, bool with_states) {
  const FakeMac::Channel& channel = *Use(object, kDictionary).channel;
  if (channel.states.empty() == with_states) throw std::logic_error("a channel of another format");
  return channel;
}

Ref Lent(Ref channel, size_t index) { return Use(channel, kDictionary).items.at(3 + 2 * index); }

int CallSmc(uint32_t port, uint32_t selector, const char* in, size_t size, char* out, size_t*) {
  if (!Current().ports.contains(port) || selector != 2 || size != 80) return 1;
  const std::map<std::string, float>& keys = Current().mac->smc;
  const std::string key = {in[3], in[2], in[1], in[0]};
  const auto put_code = [&](size_t at, const std::string& code) {
    std::copy(code.rbegin(), code.rend(), out + at);
  };
  if (in[42] == 8) {
    put_code(0, std::next(keys.begin(), in[44])->first);
  } else if (key != "#KEY" && !keys.contains(key)) {
    out[40] = static_cast<char>(132);
  } else if (in[42] == 9) {
    out[28] = 4;
    put_code(32, key == "#KEY" || key.ends_with('#') ? "ui32" : "flt ");
  } else if (in[42] != 5 || in[28] != 4) {
    throw std::logic_error("no read");
  } else if (key == "#KEY") {
    out[51] = static_cast<char>(keys.size());
  } else {
    std::memcpy(out + 48, &keys.at(key), 4);
  }
  return 0;
}

}  // namespace

SymbolTable IoReportSymbols() {
  return {
      {"IOReportCopyChannelsInGroup",
       Function([](Ref group, Ref subgroup, uint64_t, uint64_t, uint64_t) {
         std::string subject(Use(group, kString).value.text());
         if (subgroup != nullptr)
           absl::StrAppend(&subject, "/", Use(subgroup, kString).value.text());
         return Current().mac->channels.contains(subject) ? CreateChannels(subject) : nullptr;
       })},
      {"IOReportCreateSubscription", Function([](void*, Ref wanted, Ref* granted, uint64_t, Ref) {
         const std::string subject(Use(wanted, kDictionary).value.text());
         *granted = CreateChannels(subject);
         return Current().mac->refused.contains(subject) ? nullptr : Create(Object{});
       })},
      {"IOReportCreateSamples", Function([](Ref subscription, Ref granted, Ref) {
         Use(subscription, kOpaque);
         ++Current().mac->samples_taken;
         return CreateChannels(std::string(Use(granted, kDictionary).value.text()));
       })},
      {"IOReportMergeChannels", Function([](Ref into, Ref more, Ref) {
         ValueTree& subjects = Use(into, kDictionary).value;
         subjects = absl::StrCat(subjects.text(), "\n", Use(more, kDictionary).value.text());
       })},
      {"IOReportChannelGetGroup", Function([](Ref channel) { return Lent(channel, 2); })},
      {"IOReportChannelGetSubGroup", Function([](Ref channel) { return Lent(channel, 3); })},
      {"IOReportChannelGetChannelName", Function([](Ref channel) { return Lent(channel, 0); })},
      {"IOReportChannelGetUnitLabel", Function([](Ref channel) { return Lent(channel, 1); })},
      {"IOReportStateGetNameForIndex",
       Function([](Ref channel, int32_t index) { return Lent(channel, 4 + index); })},
      {"IOReportChannelGetFormat", Function([](Ref channel) -> uint8_t {
         return Use(channel, kDictionary).channel->states.empty() ? 1 : 2;
       })},
      {"IOReportSimpleGetIntegerValue",
       Function([](Ref channel, int32_t) { return ChannelOf(channel, false).value; })},
      {"IOReportStateGetCount", Function([](Ref channel) {
         return static_cast<int32_t>(ChannelOf(channel, true).states.size());
       })},
      {"IOReportStateGetResidency", Function([](Ref channel, int32_t index) {
         return ChannelOf(channel, true).states.at(index).second;
       })}};
}

SymbolTable IoKitSymbols() {
  return {{"IOServiceMatching", Function([](const char* type) {
             return Create({kDictionary, type});
           })},
          {"IOServiceGetMatchingServices", Function([](uint32_t, Ref matching, uint32_t* iterator) {
             const auto& services = Current().mac->services;
             const auto found = services.find(std::string(Use(matching, kDictionary).value.text()));
             Release(matching);
             *iterator = found == services.end() ? 0 : Iterate(found->second);
             return 0;
           })},
          {"IORegistryEntryGetChildIterator",
           Function([](uint32_t entry, const char* plane, uint32_t* iterator) {
             if (std::string_view(plane) != "IOService") return 1;
             *iterator = Iterate(EntryAt(entry).children);
             return 0;
           })},
          {"IOIteratorNext", Function([](uint32_t iterator) -> uint32_t {
             Entries& rest = Current().ports.at(iterator);
             if (rest.empty()) return 0;
             const FakeMac::Entry* const entry = rest.back();
             rest.pop_back();
             return OpenPort({entry});
           })},
          {"IOObjectRelease", reinterpret_cast<void*>(ClosePort)},
          {"IOObjectGetClass",
           Function([](uint32_t entry, char* out) { return CopyName(EntryAt(entry).type, out); })},
          {"IORegistryEntryGetName",
           Function([](uint32_t entry, char* out) { return CopyName(EntryAt(entry).name, out); })},
          {"IORegistryEntryGetRegistryEntryID", Function([](uint32_t entry, uint64_t* id) {
             *id = EntryAt(entry).id;
             return 0;
           })},
          {"IORegistryEntryCreateCFProperty", Function([](uint32_t entry, Ref key, Ref, uint32_t) {
             const auto& properties = EntryAt(entry).properties;
             const auto found = properties.find(std::string(Use(key, kString).value.text()));
             return found == properties.end() ? nullptr : Create(found->second);
           })},
          {"IOServiceOpen", Function([](uint32_t service, uint32_t task, uint32_t, uint32_t* port) {
             if (EntryAt(service).name != "AppleSMCKeysEndpoint" || task != 0x203) return 1;
             *port = OpenPort({});
             return 0;
           })},
          {"IOServiceClose", reinterpret_cast<void*>(ClosePort)},
          {"IOConnectCallStructMethod", reinterpret_cast<void*>(CallSmc)},
          {"IOHIDEventSystemClientCreate", Function([](Ref) { return Create(Object{}); })},
          {"IOHIDEventSystemClientSetMatching", Function([](Ref client, Ref matching) {
             std::string filter;
             for (const Ref item : Use(matching, kDictionary).items) {
               const ValueTree& value = Current().objects.at(item)->value;
               absl::StrAppend(&filter, value.text(),
                               value.count() ? absl::StrCat(*value.count()) : "");
             }
             Use(client, kOpaque).value = filter;
           })},
          {"IOHIDEventSystemClientCopyServices", Function([](Ref client) -> Ref {
             if (Use(client, kOpaque).value.text() != "PrimaryUsagePage65280PrimaryUsage5")
               return {};
             Object array{kArray};
             for (const auto& [name, celsius] : Current().mac->hid) {
               array.items.push_back(Create({kOpaque, name}));
             }
             return Create(std::move(array));
           })},
          {"IOHIDServiceClientCopyProperty", Function([](Ref service, Ref key) {
             const bool named = Use(key, kString).value.text() == "Product";
             return named ? Create(Use(service, kOpaque).value) : nullptr;
           })},
          {"IOHIDServiceClientCopyEvent", Function([](Ref service, int64_t type, int32_t, int64_t) {
             const double celsius =
                 Current().mac->hid.at(std::string(Use(service, kOpaque).value.text()));
             return type == 15 ? Create({kOpaque, celsius}) : nullptr;
           })},
          {"IOHIDEventGetFloatValue", Function([](Ref event, int32_t field) {
             return field == 0xf0000 ? *Use(event, kOpaque).value.number() : 0;
           })}};
}

}  // namespace accelstat::fake_mac
