#include "exporter/http/secret_files.h"

#include "util/line_reader.h"

namespace accelstat {

absl::StatusOr<std::vector<std::string>> ReadSecretFiles(const std::vector<std::string>& paths) {
  constexpr size_t kMaxBytes = size_t{1} << 20U;
  std::vector<std::string> texts;
  for (const std::string& path : paths) {
    const absl::StatusOr<std::unique_ptr<LineReader>> file = LineReader::Open(path);
    if (!file.ok()) return file.status();
    const absl::StatusOr<std::string_view> text = (*file)->Peek(kMaxBytes + 1);
    if (!text.ok()) return text.status();
    if (text->size() > kMaxBytes)
      return absl::DataLossError("cannot use " + path + ": the file is over 1 MiB long");
    texts.emplace_back(*text);
  }
  return texts;
}

}  // namespace accelstat
