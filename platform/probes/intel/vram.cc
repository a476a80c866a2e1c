#include "platform/probes/intel/vram.h"

#include <cstring>
#include <vector>

#include "absl/strings/str_cat.h"
#include "platform/os/files.h"
#include "platform/probes/intel/ioctls.h"

namespace accelstat {
namespace {

constexpr size_t kMaxReplyBytes = 65536;

using Reply = std::vector<std::byte>;

uint64_t AddressOf(void* data) { return reinterpret_cast<uintptr_t>(data); }

template <typename Number>
std::span<std::byte> BytesOf(Number& number) {
  return std::as_writable_bytes(std::span(&number, 1));
}

// Both queries fill `reply` unless it is empty, and return the length of a complete reply.
absl::StatusOr<size_t> QueryI915(DeviceNode& node, Reply& reply) {
  I915QueryItem item{.id = kI915MemoryQuery,
                     .length = static_cast<int32_t>(reply.size()),
                     .data_address = AddressOf(reply.data())};
  I915Query query{.item_count = 1, .items_address = AddressOf(&item)};
  const absl::Status status = node.Ioctl(kI915QueryRequest, &query, {BytesOf(item.length), reply});
  if (!status.ok()) return status;
  if (item.length < 0) {
    return absl::UnimplementedError(
        absl::StrCat("i915 refuses the query for memory: error ", item.length));
  }
  return item.length;
}

absl::StatusOr<size_t> QueryXe(DeviceNode& node, Reply& reply) {
  XeQuery query{.id = kXeMemoryQuery,
                .length = static_cast<uint32_t>(reply.size()),
                .data_address = AddressOf(reply.data())};
  const absl::Status status = node.Ioctl(kXeQueryRequest, &query, {BytesOf(query.length), reply});
  if (!status.ok()) return status;
  return query.length;
}

absl::StatusOr<Memory> SumRegions(const Reply& reply, bool xe) {
  const absl::Status garbled =
      absl::DataLossError("the driver's list of memory regions is garbled");
  const size_t offset = xe ? kXeRegionsOffset : kI915RegionsOffset;
  if (reply.size() < offset) return garbled;
  uint32_t count = 0;
  std::memcpy(&count, reply.data(), sizeof(count));
  if (count > (reply.size() - offset) / sizeof(MemoryRegion)) return garbled;
  uint64_t total = 0;
  uint64_t used = 0;
  for (size_t i = 0; i < count; ++i) {
    MemoryRegion region;
    std::memcpy(&region, &reply[offset + i * sizeof(region)], sizeof(region));
    if (region.memory_class != kVramClass) continue;
    if (region.total_bytes > kMaxMemoryBytes || region.free_or_used_bytes > region.total_bytes) {
      return garbled;
    }
    total += region.total_bytes;
    used += xe ? region.free_or_used_bytes : region.total_bytes - region.free_or_used_bytes;
  }
  // A driver always uses some VRAM itself, so 0 means that it withholds the figure.
  return Memory{.location = Location::kDevice,
                .used_bytes = used > 0 ? std::optional(used) : std::nullopt,
                .total_bytes = total};
}

}  // namespace

absl::StatusOr<Memory> QueryVram(Os& os, const DrmDevice& device) {
  // Never open the card node: the first process to open it becomes the display's DRM master.
  const std::string path = device.WorkNode();
  if (path.empty()) return absl::NotFoundError("the device has no render node");
  const absl::StatusOr<std::string> number = os.DeviceNumber(path);
  if (number.ok() &&
      *number != OrEmpty(ReadWord(os, absl::StrCat("/sys/class/drm/", BaseName(path), "/dev")))) {
    return absl::NotFoundError(
        absl::StrCat(path, " is not the device that /sys lists under that name"));
  }
  const absl::StatusOr<std::unique_ptr<DeviceNode>> node = os.OpenNode(path);
  if (!node.ok()) return node.status();

  const bool xe = device.driver == "xe";
  Reply reply;
  absl::StatusOr<size_t> length = (xe ? QueryXe : QueryI915)(**node, reply);
  if (length.ok() && *length <= kMaxReplyBytes) {
    reply.resize(*length);
    length = (xe ? QueryXe : QueryI915)(**node, reply);
  }
  if (!length.ok()) return length.status();
  return SumRegions(reply, xe);
}

}  // namespace accelstat
