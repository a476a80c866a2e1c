#include "platform/capture/masking.h"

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
#include "metrics/json_writer.h"
#include "platform/capture/rewriting.h"
#include "platform/os/files.h"
#include "platform/plist/plist.h"
#include "platform/process/command_line.h"

namespace accelstat::capture {
namespace {

constexpr char kMasked[] = "masked";
constexpr char kHostName[] = "read /proc/sys/kernel/hostname";
constexpr char kMacHostName[] = "ask sysctl/kern.hostname";

// In the output of vendors' tools.
constexpr std::string_view kPrivateFields[] = {"instance_id",   "instance_name",  "subnet_id",
                                               "ami_id",        "ultraserver_id", "hostname",
                                               "serial_number", "serial"};
constexpr std::string_view kFieldsWithNames[] = {"name", "neuron_runtime_tag", "error", "pod_name",
                                                 "address"};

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

// A program that sets its title has all of its command line in its first argument.
std::string OnlyInterpreterAndScript(std::string_view arguments) {
  const Command command = ParseCommandLine(arguments);
  if (command.script.empty()) return kMasked + std::string(1, '\0');
  return command.program.substr(0, command.program.find(' ')) + '\0' + command.script + '\0';
}

// Such as ip-10-0-3-7, which is how EC2 names a node.
void MaskAddressNames(std::string& text) {
  for (size_t at = 0; (at = text.find("ip-", at)) != std::string::npos; ++at) {
    size_t end = at + 2;
    int numbers = 0;
    for (; numbers < 4 && text[end] == '-' && absl::ascii_isdigit(text[end + 1]); ++numbers) {
      end = std::min(text.find_first_not_of("0123456789", end + 1), text.size());
    }
    if (numbers == 4) text.replace(at, end - at, "host");
  }
}

std::string UserName(std::string_view uid) {
  return uid == "0" ? "root" : absl::StrCat("user", uid);
}

class Masker {
 public:
  explicit Masker(const Capture& capture) {
    for (const Sample& sample : capture.samples) {
      for (const auto& [question, answer] : sample.answers) Learn(question, answer.text);
    }
  }

  // For any text, also a question: they must go on matching the answers that lead to them.
  void MaskAnywhere(std::string& text) const {
    for (const std::string_view homes : {"/home/", "/Users/"})
      ReplaceAfter(text, homes, std::string_view("/\"\\< :\n\0", 8), "user");
  }

  // Only where names are chosen by people: a host may be called `render`.
  void MaskNames(std::string& text) const {
    for (const std::string& name : hosts_) ReplaceWord(text, name, "host");
    for (const std::string& name : users_) ReplaceWord(text, name, "user");
    MaskAddressNames(text);
  }

  // A question, or an error that names its subject.
  void MaskPath(std::string& text) const {
    if (const size_t pods = text.find(kPodLogs); pods != std::string::npos) {
      std::string pod = text.substr(pods + kPodLogs.size());
      MaskNames(pod);
      text.replace(pods + kPodLogs.size(), std::string::npos, pod);
    }
    if (const size_t root = text.find(docker_root_ + "/containers/");
        !docker_root_.empty() && root != std::string::npos) {
      text.replace(root, docker_root_.size(), kDockerRoot);
    }
    MaskAnywhere(text);
  }

  void MaskAnswer(std::string_view question, std::string& text) {
    const std::string_view verb = question.substr(0, question.find(' '));
    if (verb == "ask") return MaskMacAnswer(question, text);
    if (verb == "ioctl" || question.ends_with("/telem") || absl::StrContains(question, "/telem "))
      return;
    if (question == kHostName) {
      text = "host\n";
    } else if (question == "read /etc/passwd") {
      text = passwd_;
    } else if (question.ends_with("/cmdline")) {
      text = OnlyInterpreterAndScript(text);
    } else if (verb == "link" && absl::StrContains(question, "/fd/")) {
      if (!text.starts_with("/dev/") || text.starts_with("/dev/shm")) text = kMasked;
    } else if (question == kDockerSettings) {
      text = JsonOfOnly("data-root", docker_root_.empty() ? "" : kDockerRoot);
    } else if (question.ends_with("/config.v2.json")) {
      text = JsonOfOnly("Name", JsonText(text, "Name"));
    } else if (verb == "read" && absl::StrContains(BaseName(question), "serial")) {
      text = kMasked;
    } else if (question == "read /proc/version") {
      text.resize(std::min(text.find(" ("), text.size()));  // Who built it, and where, follows.
    } else if (question == "read /proc/cpuinfo") {
      ReplaceAfter(text, "Serial", "\n", "\t\t: masked");
    } else if (verb == "output" || verb == "errors") {
      MaskToolOutput(text);
    }
    if (verb == "errors" || verb == "drain" || question.ends_with("/cgroup") ||
        question.starts_with("list /var/log/"))
      MaskNames(text);
    for (const std::string& id : instance_ids_) ReplaceWord(text, id, kMasked);
    MaskAddresses(verb == "drain" || absl::StrContains(question, "/aputag/") ||
                      question.ends_with("/gpu_memory") || question.ends_with("_dump"),
                  text);
    MaskAnywhere(text);
  }

 private:
  void MaskToolOutput(std::string& text) const {
    for (const std::string_view field : kPrivateFields) {
      RewriteJsonField(text, field, [](std::string_view) { return std::string(kMasked); });
    }
    for (const std::string_view field : kFieldsWithNames) {
      RewriteJsonField(text, field, [&](std::string_view value) {
        std::string masked(value);
        MaskNames(masked);
        return masked;
      });
    }
    ReplaceAfter(text, "<key>kern_bootargs</key>", ">", "<string");
    ReplaceAfter(text, "<key>kern_bootargs</key><string>", "<", "");
  }

  void Learn(std::string_view question, const std::string& text) {
    std::string host;
    if (question == kHostName) host = absl::StripAsciiWhitespace(text);
    if (question == kMacHostName) host = OrEmpty(ParsePlist(text)).bytes();
    host.resize(std::min(host.find('\0'), host.size()));
    if (!host.empty()) hosts_.insert({host, host.substr(0, host.find('.'))});
    if (question == "read /etc/passwd") LearnUsers(text);
    if (question == kDockerSettings) docker_root_ = JsonText(text, "data-root");
    for (size_t at = 0;
         question.starts_with("output") && (at = text.find("\"i-", at)) != std::string::npos;) {
      const size_t end = text.find_first_not_of("0123456789abcdef", ++at + 2);
      if (end != std::string::npos && end - at >= 10)
        instance_ids_.insert(text.substr(at, end - at));
    }
  }

  void LearnUsers(std::string_view passwd) {
    passwd_.clear();
    for (const std::string_view line : absl::StrSplit(passwd, '\n')) {
      const std::vector<std::string_view> fields = absl::StrSplit(line, ':');
      if (fields.size() <= 3) continue;
      absl::StrAppend(&passwd_, UserName(fields[2]), ":x:", fields[2], ":", fields[3], ":::\n");
      // The system's own accounts are named as its programs and folders are.
      if (ParseInteger(fields[2]) >= 1000U) users_.emplace(fields[0]);
    }
  }

  void MaskMacAnswer(std::string_view question, std::string& text) const {
    if (question == kMacHostName) text = FormatPlist(Plist::Data{"host"});
    if (absl::ConsumePrefix(&question, "ask user/")) text = FormatPlist(UserName(question));
    if (question.starts_with("ask arguments/")) {
      text = FormatPlist(Plist::Data{OnlyInterpreterAndScript(OrEmpty(ParsePlist(text)).bytes())});
    }
  }

  // Each gets a number of its own, since the APU's commands are paired by them. In `any_long_one`
  // files they are known by their length, and elsewhere by the kernel's half of the address space.
  void MaskAddresses(bool any_long_one, std::string& text) {
    if (!any_long_one && !absl::StrContains(text, "ffff")) return;
    RewriteWords(text, [&](std::string_view word) {
      std::string_view digits = word;
      const bool marked = absl::ConsumePrefix(&digits, "0x");
      const bool in_kernel = digits.size() == 16 && digits.starts_with("ffff");
      if (!std::all_of(digits.begin(), digits.end(), absl::ascii_isxdigit) ||
          !(in_kernel || (any_long_one && marked && digits.size() >= 8))) {
        return std::string(word);
      }
      // An inf_id has bits of an address above a count, which tells what was lost.
      const bool counted = digits.size() == 16 && digits.starts_with('1');
      const size_t number =
          addresses_
              .try_emplace(std::string(digits.substr(0, counted ? 8 : 16)), addresses_.size() + 1)
              .first->second;
      return counted ? absl::StrFormat("0x1%07x%s", number, digits.substr(8))
                     : absl::StrFormat("0x%x", number);
    });
  }

  std::set<std::string, std::greater<>> hosts_;  // A longer one before its start.
  std::set<std::string> users_;
  std::set<std::string> instance_ids_;
  std::string passwd_;
  std::string docker_root_;
  std::map<std::string, size_t> addresses_;
};

}  // namespace

void Mask(Capture& capture) {
  Masker masker(capture);
  for (auto& [name, value] : capture.flags) masker.MaskAnywhere(value);
  std::set<std::string> devices_held;
  for (Sample& sample : capture.samples) {
    for (auto& [asked, answer] : std::exchange(sample.answers, {})) {
      if (answer.status.ok()) masker.MaskAnswer(asked, answer.text);
      // A descriptor that has never been a device's is of no interest, and there are very many.
      if (asked.starts_with("link ") && absl::StrContains(asked, "/fd/") && answer.status.ok()) {
        if (answer.text != kMasked && answer.text != "/dev/null") devices_held.insert(asked);
        if (!devices_held.contains(asked)) continue;
      }
      std::string question = asked;
      std::string message(answer.status.message());
      masker.MaskPath(question);
      masker.MaskPath(message);
      sample.answers[question] = {{answer.status.code(), message}, std::move(answer.text)};
    }
  }
}

}  // namespace accelstat::capture
