// Real output of kernels and vendor tools. It belongs to others, so it is kept beside the checkout,
// in ../shared/captures, and tests that need it are skipped where it is missing.
#pragma once

#include <string>

#include "gtest/gtest.h"

namespace accelstat {

bool HaveCaptures();

// `name` is like drm/fdinfo/v3d.txt. Fails the test if it cannot be read.
std::string Capture(const std::string& name);

// A file of the checkout.
std::string SourceFile(const std::string& name);

}  // namespace accelstat

#define NEEDS_CAPTURES() \
  if (!HaveCaptures()) GTEST_SKIP() << "../shared/captures is missing"
