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

// Docker's files hold environments and proxies' passwords too.
std::string JsonOfOnly(const std::string& key, const std::string& value) {
  return JsonWriter::Write(std::map<std::string, std::string>{{key, value}});
}

// Such as ip-10-0-3-7, which is how EC2 names a node.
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
      for (const auto& [question, answer] : sample.answers) Learn(question, answer.text);
    }
    for (std::string host : words_.host_names) {
      host.resize(std::min(host.find('\0'), host.size()));
      hosts_.insert({host, host.substr(0, host.find('.'))});
    }
  }

  // For any text, also a question: they must go on matching the answers that lead to them.
  void RedactAnywhere(std::string& text) const {
    for (const std::string_view homes : {"/home/", "/Users/"})
      ReplaceAfter(text, homes, std::string_view("/\"\\< :\n\0", 8), "user");
  }

  // Only where names are chosen by people: a host may be called `render`.
  void RedactNames(std::string& text) const {
    for (const std::string& name : hosts_) ReplaceWord(text, name, "host");
    for (const std::string& name : users_) ReplaceWord(text, name, "user");
    RedactAddressNames(text);
  }

  // A question, or an error that names its subject.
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

  void RedactAnswer(const std::string& question, std::string& text) {
    const std::string_view verb = std::string_view(question).substr(0, question.find(' '));
    const RedactionRules* address_rules = nullptr;
    for (const ProbeSpec& spec : specs_) {
      const RedactionRules& rules = spec.redaction;
      if (MatchesAny(rules.binary_requests, question)) return;
      if (MatchesAny(rules.address_requests, question)) address_rules = &rules;
      if (rules.rewrite != nullptr) rules.rewrite(question, text);
      if (verb == "output" || verb == "errors") RedactToolOutput(rules, text);
    }
    // These responses are structured or binary, so only their probe can rewrite them.
    if (verb == "ask" || verb == "ioctl") return;
    if (question == kHostName) {
      text = "host\n";
    } else if (question == "read /etc/passwd") {
      text = passwd_;
    } else if (question.ends_with("/cmdline")) {
      text = RedactCommandLine(text);
    } else if (verb == "link" && absl::StrContains(question, "/fd/")) {
      if (!text.starts_with("/dev/") || text.starts_with("/dev/shm")) text = kRedacted;
    } else if (question == kDockerSettings) {
      text = JsonOfOnly("data-root", docker_root_.empty() ? "" : kDockerRoot);
    } else if (question.ends_with("/config.v2.json")) {
      text = JsonOfOnly("Name", JsonText(text, "Name"));
    } else if (verb == "read" && absl::StrContains(BaseName(question), "serial")) {
      text = kRedacted;
    } else if (question == "read /proc/version") {
      text.resize(std::min(text.find(" ("), text.size()));  // Who built it, and where, follows.
    } else if (question == "read /proc/cpuinfo") {
      ReplaceAfter(text, "Serial", "\n", "\t\t: masked");
    }
    if (verb == "errors" || verb == "drain" || question.ends_with("/cgroup") ||
        question.starts_with("list /var/log/"))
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

  void Learn(std::string_view question, const std::string& text) {
    if (question == kHostName) words_.host_names.emplace(absl::StripAsciiWhitespace(text));
    if (question == "read /etc/passwd") LearnUsers(text);
    if (question == kDockerSettings) docker_root_ = JsonText(text, "data-root");
    for (const ProbeSpec& spec : specs_) {
      if (spec.redaction.find_words != nullptr) spec.redaction.find_words(question, text, words_);
    }
  }

  void LearnUsers(std::string_view passwd) {
    passwd_.clear();
    for (const std::string_view line : absl::StrSplit(passwd, '\n')) {
      const std::vector<std::string_view> fields = absl::StrSplit(line, ':');
      if (fields.size() <= 3) continue;
      absl::StrAppend(&passwd_, RedactedUser(fields[2]), ":x:", fields[2], ":", fields[3], ":::\n");
      // The system's own accounts are named as its programs and folders are.
      if (ParseInteger(fields[2]) >= 1000U) users_.emplace(fields[0]);
    }
  }

  // Each gets a number of its own, since the APU's commands are paired by them. In `any_long_one`
  // files they are known by their length, and elsewhere by the kernel's half of the address space.
  void RedactAddresses(const RedactionRules* rules, std::string& text) {
    const bool any_long_one = rules != nullptr;
    if (!any_long_one && !absl::StrContains(text, "ffff")) return;
    RewriteWords(text, [&](std::string_view word) {
      std::string_view digits = word;
      const bool marked = absl::ConsumePrefix(&digits, "0x");
      const bool in_kernel = digits.size() == 16 && digits.starts_with("ffff");
      if (!std::all_of(digits.begin(), digits.end(), absl::ascii_isxdigit) ||
          !(in_kernel || (any_long_one && marked && digits.size() >= 8))) {
        return std::string(word);
      }
      const bool counted =
          any_long_one && rules->ends_in_counter != nullptr && rules->ends_in_counter(digits);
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
  std::set<std::string, std::greater<>> hosts_;  // A longer one before its start.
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
    for (auto& [asked, answer] : std::exchange(sample.answers, {})) {
      if (answer.status.ok()) redactor.RedactAnswer(asked, answer.text);
      // A descriptor that has never been a device's is of no interest, and there are very many.
      if (asked.starts_with("link ") && absl::StrContains(asked, "/fd/") && answer.status.ok()) {
        if (answer.text != kRedacted && answer.text != "/dev/null") devices_held.insert(asked);
        if (!devices_held.contains(asked)) continue;
      }
      std::string question = asked;
      std::string message(answer.status.message());
      redactor.RedactPath(question);
      redactor.RedactPath(message);
      sample.answers[question] = {{answer.status.code(), message}, std::move(answer.text)};
    }
  }
}

}  // namespace accelstat::capture
