// What abseil calls to find the local time zone.
#pragma once

extern "C" {
using CFIndex = long;
using CFStringEncoding = unsigned;
using CFStringRef = const struct __CFString*;
using CFTimeZoneRef = const struct __CFTimeZone*;
enum : CFStringEncoding { kCFStringEncodingUTF8 = 0x08000100 };

CFTimeZoneRef CFTimeZoneCopyDefault();
CFStringRef CFTimeZoneGetName(CFTimeZoneRef);
CFIndex CFStringGetLength(CFStringRef);
CFIndex CFStringGetMaximumSizeForEncoding(CFIndex, CFStringEncoding);
unsigned char CFStringGetCString(CFStringRef, char*, CFIndex, CFStringEncoding);
void CFRelease(const void*);
}
