#include "profiles/other_files.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace accelstat::profiles {

std::optional<std::string_view> BinaryKindOf(std::string_view name, std::string_view start) {
  struct Magic {
    size_t offset;
    std::string_view bytes;
    std::string_view kind;
  };
  constexpr Magic kMagics[] = {
      {0, "GGUF", "a GGUF model"},
      {4, "TFL3", "a TFLite model"},
      {8, "{\"__metadata__\"", "a safetensors model"},
      {0, "PK\3\4", "a ZIP archive, such as a PyTorch checkpoint or a spreadsheet"},
      {0, "\x28\xb5\x2f\xfd", "compressed with zstd"},
      {0, "\xfd\x37zXZ", "compressed with xz"},
      {4, "1AY&SY", "compressed with bzip2"},
      {257, "ustar", "a tar archive"},
      {0, "\x89PNG", "a PNG image"},
      {0, "\xff\xd8\xff", "a JPEG image"},
      {0, "%PDF-", "a PDF document"},
      {0, "SQLite format 3", "an SQLite database"},
      {0, "\177ELF", "a program or library"},
      {0, "\xcf\xfa\xed\xfe", "a program or library"}};
  for (const Magic& magic : kMagics) {
    if (start.substr(std::min(magic.offset, start.size())).starts_with(magic.bytes))
      return magic.kind;
  }
  // Protocol buffers have no magic number. A model starts with its field ir_version.
  if (name.ends_with(".onnx") && start.starts_with('\x08')) return "an ONNX model";
  return std::nullopt;
}

std::string_view TextKindOf(std::string_view start) {
  start = absl::StripLeadingAsciiWhitespace(start);
  const auto has = [&](std::string_view text) { return absl::StrContains(start, text); };
  if (absl::StrContains(start, '\0')) return "binary data";
  if (has("\"accelstat_version\"")) return "a report or recording of accelstat";
  if (has("\"baseTimeNanoseconds\"")) return "a PyTorch trace without readable operators";
  if (has("\"traceEvents\"") || has("\"ph\"")) return "a Chrome trace of another program";
  if (absl::StrContainsIgnoreCase(start, "layerName"))
    return "an OpenVINO report whose columns were renamed or removed";
  if (has("\"nbformat\"") || has("\"cell_type\"")) return "a Jupyter notebook";
  if (start.starts_with('{') || start.starts_with("[{") || start.starts_with("[\n") ||
      start == "[]")
    return "JSON of another kind";
  if (start.starts_with("<?xml")) return has("<net ") ? "an OpenVINO model" : "an XML document";
  if (absl::StartsWithIgnoreCase(start, "<!doctype html") ||
      absl::StartsWithIgnoreCase(start, "<html"))
    return "a web page";
  if (start.starts_with("#!")) return "a script";
  return "text of another kind";
}

}  // namespace accelstat::profiles
