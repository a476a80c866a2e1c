#include "platform/os/library.h"

namespace accelstat {

// A static binary cannot load a shared library safely: it crashes if the library starts a thread.
void* FindSymbol(const char* /*library*/, const char* /*symbol*/) { return nullptr; }

}  // namespace accelstat
