#include "platform/probes/registry.h"

namespace accelstat {

// Declares the function that a probe's folder defines, and adds the spec that it returns.
#define ADD_PROBE(function)    \
  extern ProbeSpec function(); \
  specs.push_back(function())

std::vector<ProbeSpec> ProbeSpecs() {
  std::vector<ProbeSpec> specs;
  ADD_PROBE(LinuxHostProbeSpec);
  ADD_PROBE(MacHostProbeSpec);
  ADD_PROBE(IntelProbeSpec);
  ADD_PROBE(NeuronProbeSpec);
  ADD_PROBE(AppleProbeSpec);
  ADD_PROBE(MediatekProbeSpec);
  ADD_PROBE(NvidiaProbeSpec);
  ADD_PROBE(AmdProbeSpec);
  ADD_PROBE(RockchipProbeSpec);
  ADD_PROBE(DrmProbeSpec);
  ADD_PROBE(OtherProbeSpec);
  ADD_PROBE(LinuxWatchProbeSpec);
  ADD_PROBE(MacWatchProbeSpec);
  return specs;
}

}  // namespace accelstat
