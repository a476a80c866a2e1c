#include "platform/capture/redaction.h"

#include <fnmatch.h>
#include <simdjson.h>

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "platform/os/files.h"
#include "platform/process/command_line.h"
#include "util/json_writer.h"
#include "util/rewrite.h"

namespace accelstat::capture {
namespace {

constexpr char kHostName[] = "read /proc/sys/kernel/hostname";
constexpr char kDockerSettings[] = "read /etc/docker/daemon.json";
constexpr char kDockerRoot[] = "/masked/docker";
constexpr std::string_view kPodLogs = "/var/log/pods/";

std::string JsonText(const std::string& json, std::string_view key) {
  simdjson::dom::parser parser;
  std::string_view value;
  return parser.parse(json)[key].get(value) == simdjson::SUCCESS ? std::string(value) : "";
}

// Keeps one field of a Docker file. The rest holds environments and proxy passwords.
std::string JsonOfOnly(const std::string& key, const std::string& value) {
  return JsonWriter::Write(std::map<std::string, std::string>{{key, value}});
}

// Redacts names such as ip-10-0-3-7, which is how EC2 names a node.
void RedactAddressNames(std::string& text) {
  for (size_t at = 0; (at = text.find("ip-", at)) != std::string::npos; ++at) {
    size_t end = at + 2;
    int numbers = 0;
    for (; numbers < 4 && text[end] == '-' && absl::ascii_isdigit(text[end + 1]); ++numbers) {
      end = std::min(text.find_first_not_of("0123456789", end + 1), text.size());
    }
    if (numbers == 4) text.replace(at, end - at, "host");
  }
}

bool MatchesAny(const std::vector<std::string>& globs, const std::string& request) {
  return std::any_of(globs.begin(), globs.end(), [&](const std::string& glob) {
    return fnmatch(glob.c_str(), request.c_str(), 0) == 0;
  });
}

class Redactor {
 public:
  Redactor(const std::vector<ProbeSpec>& specs, const Capture& capture) : specs_(specs) {
    for (const Sample& sample : capture.samples) {
      for (const auto& [request, response] : sample.responses) Learn(request, response.text);
    }
    for (std::string host : words_.host_names) {
      host.resize(std::min(host.find('\0'), host.size()));
      hosts_.insert({host, host.substr(0, host.find('.'))});
    }
  }

  // Applies to requests too, which must still match the responses that their paths come from.
  void RedactAnywhere(std::string& text) const {
    for (const std::string_view homes : {"/home/", "/Users/"})
      ReplaceAfter(text, homes, std::string_view("/\"\\< :\n\0", 8), "user");
  }

  // Use this only on text that people name, since a host may be called `render`.
  void RedactNames(std::string& text) const {
    for (const std::string& name : hosts_) ReplaceWord(text, name, "host");
    for (const std::string& name : users_) ReplaceWord(text, name, "user");
    RedactAddressNames(text);
  }

  // Redacts a request, or an error message that names a path.
  void RedactPath(std::string& text) const {
    if (const size_t pods = text.find(kPodLogs); pods != std::string::npos) {
      std::string pod = text.substr(pods + kPodLogs.size());
      RedactNames(pod);
      text.replace(pods + kPodLogs.size(), std::string::npos, pod);
    }
    if (const size_t root = text.find(docker_root_ + "/containers/");
        !docker_root_.empty() && root != std::string::npos) {
      text.replace(root, docker_root_.size(), kDockerRoot);
    }
    RedactAnywhere(text);
  }

  void RedactResponse(const std::string& request, std::string& text) {
    const std::string_view verb = std::string_view(request).substr(0, request.find(' '));
    const RedactionRules* address_rules = nullptr;
    for (const ProbeSpec& spec : specs_) {
      const RedactionRules& rules = spec.redaction;
      if (MatchesAny(rules.binary_requests, request)) return;
      if (MatchesAny(rules.address_requests, request)) address_rules = &rules;
      if (rules.rewrite != nullptr) rules.rewrite(request, text);
      if (verb == "output" || verb == "errors") RedactToolOutput(rules, text);
    }
    // These responses are structured or binary, so only their probe can rewrite them.
    if (verb == "ask" || verb == "ioctl") return;
    if (request == kHostName) {
      text = "host\n";
    } else if (request == "read /etc/passwd") {
      text = passwd_;
    } else if (request.ends_with("/cmdline")) {
      text = RedactCommandLine(text);
    } else if (verb == "link" && absl::StrContains(request, "/fd/")) {
      if (!text.starts_with("/dev/") || text.starts_with("/dev/shm")) text = kRedacted;
    } else if (request == kDockerSettings) {
      text = JsonOfOnly("data-root", docker_root_.empty() ? "" : kDockerRoot);
    } else if (request.ends_with("/config.v2.json")) {
      text = JsonOfOnly("Name", JsonText(text, "Name"));
    } else if (verb == "read" && absl::StrContains(BaseName(request), "serial")) {
      text = kRedacted;
    } else if (request == "read /proc/version") {
      text.resize(std::min(text.find(" ("), text.size()));  // The rest names who built the kernel.
    } else if (request == "read /proc/cpuinfo") {
      ReplaceAfter(text, "Serial", "\n", "\t\t: masked");
    }
    if (verb == "errors" || verb == "drain" || request.ends_with("/cgroup") ||
        request.starts_with("list /var/log/"))
      RedactNames(text);
    for (const std::string& id : words_.identifiers) ReplaceWord(text, id, kRedacted);
    RedactAddresses(address_rules, text);
    RedactAnywhere(text);
  }

 private:
  void RedactToolOutput(const RedactionRules& rules, std::string& text) const {
    for (const std::string_view field : rules.secret_fields) {
      RewriteJsonField(text, field, [](std::string_view) { return std::string(kRedacted); });
    }
    for (const std::string_view field : rules.name_fields) {
      RewriteJsonField(text, field, [&](std::string_view value) {
        std::string masked(value);
        RedactNames(masked);
        return masked;
      });
    }
  }

  void Learn(std::string_view request, const std::string& text) {
    if (request == kHostName) words_.host_names.emplace(absl::StripAsciiWhitespace(text));
    if (request == "read /etc/passwd") LearnUsers(text);
    if (request == kDockerSettings) docker_root_ = JsonText(text, "data-root");
    for (const ProbeSpec& spec : specs_) {
      if (spec.redaction.find_words != nullptr) spec.redaction.find_words(request, text, words_);
    }
  }

  void LearnUsers(std::string_view passwd) {
    passwd_.clear();
    for (const std::string_view line : absl::StrSplit(passwd, '\n')) {
      const std::vector<std::string_view> fields = absl::StrSplit(line, ':');
      if (fields.size() <= 3) continue;
      absl::StrAppend(&passwd_, RedactedUser(fields[2]), ":x:", fields[2], ":", fields[3], ":::\n");
      // System accounts are left alone, because programs and folders have the same names.
      if (ParseInteger(fields[2]) >= 1000U) users_.emplace(fields[0]);
    }
  }

  // Replaces each kernel address with a number of its own, since a probe may match records by
  // address. With `rules`, any long hex number is an address. Otherwise, only one in the kernel's
  // half of the address space is.
  void RedactAddresses(const RedactionRules* rules, std::string& text) {
    const bool any_long_number = rules != nullptr;
    if (!any_long_number && !absl::StrContains(text, "ffff")) return;
    RewriteWords(text, [&](std::string_view word) {
      std::string_view digits = word;
      const bool marked = absl::ConsumePrefix(&digits, "0x");
      const bool in_kernel = digits.size() == 16 && digits.starts_with("ffff");
      if (!std::all_of(digits.begin(), digits.end(), absl::ascii_isxdigit) ||
          !(in_kernel || (any_long_number && marked && digits.size() >= 8))) {
        return std::string(word);
      }
      const bool counted =
          any_long_number && rules->ends_in_counter != nullptr && rules->ends_in_counter(digits);
      const size_t number =
          addresses_
              .try_emplace(std::string(digits.substr(0, counted ? 8 : 16)), addresses_.size() + 1)
              .first->second;
      return counted ? absl::StrFormat("0x%c%07x%s", digits.front(), number, digits.substr(8))
                     : absl::StrFormat("0x%x", number);
    });
  }

  const std::vector<ProbeSpec>& specs_;
  PrivateWords words_;
  std::set<std::string, std::greater<>> hosts_;  // Sorted so that a name comes before its prefixes.
  std::set<std::string> users_;

  std::string passwd_;
  std::string docker_root_;
  std::map<std::string, size_t> addresses_;
};

}  // namespace

void Redact(const std::vector<ProbeSpec>& specs, Capture& capture) {
  Redactor redactor(specs, capture);
  for (auto& [name, value] : capture.flags) redactor.RedactAnywhere(value);
  std::set<std::string> devices_held;
  for (Sample& sample : capture.samples) {
    for (auto& [original, response] : std::exchange(sample.responses, {})) {
      if (response.status.ok()) redactor.RedactResponse(original, response.text);
      // Descriptors that never pointed to a device are dropped, as there are very many.
      if (original.starts_with("link ") && absl::StrContains(original, "/fd/") &&
          response.status.ok()) {
        if (response.text != kRedacted && response.text != "/dev/null")
          devices_held.insert(original);
        if (!devices_held.contains(original)) continue;
      }
      std::string request = original;
      std::string message(response.status.message());
      redactor.RedactPath(request);
      redactor.RedactPath(message);
      sample.responses[request] = {{response.status.code(), message}, std::move(response.text)};
    }
  }
}

}  // namespace accelstat::capture
