// A record of what Os returned during a few samples. Responses are stored by request and not in
// call order, so a capture still works after a probe has changed. docs/formats.md describes the
// file.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/counter.h"
#include "platform/os/library.h"

namespace accelstat::capture {

inline constexpr int kVersion = 1;

struct Response {
  absl::Status status;
  std::string text;

  bool operator==(const Response&) const = default;
};

struct Sample {
  Instant now;  // The clocks stand still within a sample.
  absl::Time wall_time;
  // By request: a verb, a space and a subject, such as `read /proc/stat`.
  std::map<std::string, Response> responses;
};

struct Capture {
  std::map<std::string, std::string> flags;  // The flags that select the sources.
  std::vector<Sample> samples;
  std::string damage;  // Why the end of the file was dropped, if it was.

  // Returns the response that is current in `sample`, or null if the request had not been made yet.
  const Response* Find(const std::string& request, size_t sample) const;
};

// Returns true for data from a pipe, which belongs to one sample. Any other response stays valid
// until a later sample replaces it.
bool IsPipeData(std::string_view request);

// These return the requests whose subject has several parts.
std::string ReadRequest(const std::string& path, size_t offset);
std::string LibraryRequest(const LibraryQuery& request);
std::string PerfSubject(uint32_t type, int cpu, const std::vector<uint64_t>& configs);
std::string IoctlRequest(const std::string& path, uint32_t request, size_t result_bytes);
// Names one run of a program, such as `neuron-monitor 2`. `starts` counts the runs so far.
std::string RunName(const std::string& program, std::map<std::string, int>& starts);

std::string Format(const Capture& capture);

// Loads the samples that come before any damage. Fails if there are none.
absl::StatusOr<Capture> Load(const std::string& path);

}  // namespace accelstat::capture
