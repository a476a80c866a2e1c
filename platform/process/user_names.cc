#include "platform/process/user_names.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

std::string LookUp(Os& os, uint32_t uid) {
  const std::string passwd = ReadFile(os, "/etc/passwd", kLargeFileBytes).value_or("");
  for (const std::string_view line : absl::StrSplit(passwd, '\n')) {
    const std::vector<std::string_view> fields = absl::StrSplit(line, ':');
    if (fields.size() > 3 && ParseInteger<uint32_t>(fields[2]) == uid) {
      return std::string(fields[0].substr(0, 255));
    }
  }
  return absl::StrCat(uid);
}

}  // namespace

std::string UserNames::OfProcess(Os& os, const std::string& process_folder) {
  const std::string status = os.Read(process_folder + "/status", 0, 1024).value_or("");
  const std::string_view uids = FindValue(status, "Uid", ':').value_or("");
  const size_t end = uids.find_first_of(" \t");
  const std::optional<uint32_t> uid = ParseInteger<uint32_t>(uids.substr(0, end));
  if (!uid || end == std::string_view::npos) return "";
  if (expiry_.Due(os.Now())) names_.clear();
  const auto [name, is_new] = names_.try_emplace(*uid);
  if (is_new) name->second = LookUp(os, *uid);
  return name->second;
}

}  // namespace accelstat
