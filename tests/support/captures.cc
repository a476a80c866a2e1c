#include "tests/support/captures.h"

#include <filesystem>
#include <fstream>
#include <sstream>

namespace accelstat {

bool HaveCaptures() { return std::filesystem::exists(ACCELSTAT_SOURCE_DIR "/../shared/captures"); }

std::string Capture(const std::string& name) { return SourceFile("../shared/captures/" + name); }

std::string SourceFile(const std::string& name) {
  const std::ifstream file(ACCELSTAT_SOURCE_DIR "/" + name, std::ios::binary);
  EXPECT_TRUE(file.good()) << "cannot read " << name;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

}  // namespace accelstat
