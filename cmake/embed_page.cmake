# A script for `cmake -P`. It inlines a page's styles and scripts, so that the page is one file that
# works under any URL prefix, and writes the page as C++. Takes WEB, UPLOT, PAGE, FUNCTION and OUT.
file(READ "${WEB}/${PAGE}.html" page)
string(REGEX MATCHALL "<link rel=\"stylesheet\" href=\"[^\"]+\">|<script src=\"[^\"]+\"></script>"
       tags "${page}")
foreach(tag IN LISTS tags)
  string(REGEX REPLACE ".*=\"([^\"]+)\".*" "\\1" name "${tag}")
  if(name MATCHES "^uPlot")
    file(READ "${UPLOT}/${name}" text)
  else()
    file(READ "${WEB}/${name}" text)
  endif()
  if(name MATCHES "css$")
    string(REPLACE "${tag}" "<style>\n${text}</style>" page "${page}")
  else()
    string(REPLACE "${tag}" "<script>\n${text}</script>" page "${page}")
  endif()
endforeach()

string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE "${OUT}" "#include \"exporter/web/page.h\"\n"
                    "std::string_view accelstat::${FUNCTION}() { return \"${bytes}\"; }\n")
