#include "platform/probes/apple/macos/smc.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace accelstat::mac {
namespace {

static_assert(sizeof(Smc::Message) == 80 && offsetof(Smc::Message, size) == 28 &&
              offsetof(Smc::Message, type) == 32 && offsetof(Smc::Message, result) == 40 &&
              offsetof(Smc::Message, command) == 42 && offsetof(Smc::Message, index) == 44 &&
              offsetof(Smc::Message, data) == 48);

constexpr uint32_t kSmcSelector = 2;
constexpr uint8_t kReadKey = 5;
constexpr uint8_t kKeyAtIndex = 8;
constexpr uint8_t kKeyInfo = 9;
constexpr uint32_t kMaxKeys = 10'000;

// Packs the first four bytes of `text` into a big-endian integer.
constexpr uint32_t FourCharCode(const char* text) {
  uint32_t code = 0;
  for (int i = 0; i < 4; ++i) code = code << 8U | static_cast<uint8_t>(text[i]);
  return code;
}

std::string KeyName(uint32_t code) {
  std::string name;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) name += static_cast<char>(code >> shift);
  return name;
}

}  // namespace

Smc::~Smc() {
  if (connection_ != 0) calls_.close(connection_);
}

std::optional<Smc::Message> Smc::Call(const Message& request) const {
  Message response;
  size_t size = sizeof(response);
  if (calls_.call(connection_, kSmcSelector, &request, sizeof(request), &response, &size) != 0 ||
      response.result != 0) {
    return std::nullopt;
  }
  if (request.command != kKeyAtIndex) response.key = request.key;
  return response;
}

std::optional<Smc::Message> Smc::Value(const Message& info) const {
  return Call({.key = info.key, .size = info.size, .type = info.type, .command = kReadKey});
}

absl::Status Smc::Open() {
  if (absl::Status status = Missing(mach_, calls_); !status.ok()) return status;
  const auto services = registry_.Match("AppleSMC");
  if (!services.ok()) return services.status();
  for (const IoRegistry::Object& service : *services) {
    if (connection_ != 0 || registry_.NameOf(service) != "AppleSMCKeysEndpoint") continue;
    uint32_t connection = 0;
    const int result = calls_.open(service.id(), *mach_.task_self, 0, &connection);
    if (result != 0) return MachFailure("IOServiceOpen of the SMC", result);
    connection_ = connection;
  }
  if (connection_ == 0) return absl::NotFoundError("the I/O registry has no AppleSMCKeysEndpoint");

  std::optional<Message> count = Call({.key = FourCharCode("#KEY"), .command = kKeyInfo});
  if (count) count = Value(*count);
  if (!count) return absl::UnavailableError("the SMC does not report its number of keys");
  for (uint32_t i = 0; i < std::min(FourCharCode(count->data.data()), kMaxKeys); ++i) {
    const std::optional<Message> key = Call({.command = kKeyAtIndex, .index = i});
    if (!key || !KeyName(key->key).starts_with('T')) continue;
    const std::optional<Message> info = Call({.key = key->key, .command = kKeyInfo});
    if (info && info->type == FourCharCode("flt ") && info->size == sizeof(float)) {
      floats_[KeyName(key->key)] = *info;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<ValueTree> Smc::Read(const std::string& prefix) {
  const std::lock_guard lock(mutex_);
  if (connection_ == 0) opened_ = Open();
  if (!opened_.ok()) return opened_;
  ValueTree::Dictionary values;
  for (const auto& [name, info] : floats_) {
    if (!name.starts_with(prefix)) continue;
    if (const std::optional<Message> response = Value(info)) {
      float value = 0;
      std::memcpy(&value, response->data.data(), sizeof(value));
      values.push_back({name, static_cast<double>(value)});
    }
  }
  return ValueTree(std::move(values));
}

}  // namespace accelstat::mac
