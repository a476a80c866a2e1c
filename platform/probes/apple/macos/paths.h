// The paths of Apple's libraries. Only darwin_layouts.cc includes Apple's headers, so the rest of
// this folder builds and is tested on any operating system.
#pragma once

#include "platform/os/library.h"

namespace accelstat::mac {

// These libraries are in dyld's shared cache, not on disk.
inline constexpr char kSystemPath[] = "/usr/lib/libSystem.B.dylib";
inline constexpr char kIoReportPath[] = "/usr/lib/libIOReport.dylib";
inline constexpr char kIoKitPath[] = "/System/Library/Frameworks/IOKit.framework/IOKit";
inline constexpr char kCoreFoundationPath[] =
    "/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation";

}  // namespace accelstat::mac
