// The live page. cmake/embed_page.cmake makes it of the files in this folder.
#pragma once

#include <string_view>

namespace accelstat {

std::string_view LivePage();

}  // namespace accelstat
