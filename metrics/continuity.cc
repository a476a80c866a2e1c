#include "metrics/continuity.h"

#include <algorithm>

namespace accelstat {
namespace {

// A class, so that its overloads can call each other in any order.
struct Comparison {
  template <typename Struct, typename... Values>
  static bool Fields(const Struct& a, const Struct& b, Values Struct::*... fields) {
    return (Same(a.*fields, b.*fields) && ...);
  }

  template <typename Value>
  static bool Same(const Value& a, const Value& b) {
    if constexpr (requires { a.has_value(); }) {
      return a.has_value() == b.has_value() && (!a || Same(*a, *b));
    } else if constexpr (requires { a.second; }) {
      return a.first == b.first && Same(a.second, b.second);
    } else if constexpr (requires { a.begin(); }) {
      return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                        [](const auto& left, const auto& right) { return Same(left, right); });
    } else {
      return a == b;
    }
  }

  static bool Same(const Count& a, const Count& b) {
    return b.raw >= a.raw && b.clock_ticks >= a.clock_ticks &&
           Fields(a, b, &Count::id, &Count::asleep, &Count::epoch, &Count::clock_epoch,
                  &Count::summed);
  }

  static bool Same(const Summed& a, const Summed& b) { return b.total >= a.total; }

  static bool Same(const EngineReading& a, const EngineReading& b) {
    using E = EngineReading;
    return Fields(a, b, &E::id, &E::basis, &E::busy, &E::flops);
  }

  static bool Same(const DeviceReading& a, const DeviceReading& b) {
    using D = DeviceReading;
    return Fields(a, b, &D::bus_id, &D::hardware_id, &D::engines, &D::awake, &D::energy,
                  &D::hardware_errors, &D::transferred_bytes, &D::executions, &D::interrupts);
  }

  static bool Same(const ClientEngineReading& a, const ClientEngineReading& b) {
    return Fields(a, b, &ClientEngineReading::id, &ClientEngineReading::busy);
  }

  static bool Same(const ClientReading& a, const ClientReading& b) {
    using C = ClientReading;
    return Fields(a, b, &C::bus_id, &C::id, &C::owner, &C::closed, &C::engines, &C::executions,
                  &C::execution_errors, &C::energy);
  }

  static bool Same(const OwnerReading::Cpu& a, const OwnerReading::Cpu& b) {
    return Same(a.user, b.user) && Same(a.system, b.system);
  }

  static bool Same(const OwnerReading& a, const OwnerReading& b) {
    using O = OwnerReading;
    return Fields(a, b, &O::key, &O::labels, &O::exited, &O::cpu);
  }

  static bool Same(const HostReading& a, const HostReading& b) {
    using H = HostReading;
    return Fields(a, b, &H::cpu_time, &H::pressure, &H::dram_traffic, &H::cpu_energy,
                  &H::dram_energy, &H::package_energy);
  }

  static bool Same(const Source& a, const Source& b) { return a.state == b.state; }
};

}  // namespace

bool Continues(const Readings& before, const Readings& after) {
  using R = Readings;
  return Comparison::Fields(before, after, &R::present, &R::failed, &R::host, &R::devices,
                            &R::clients, &R::owners, &R::sources);
}

}  // namespace accelstat
