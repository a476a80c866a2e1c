# shellcheck shell=bash
# What the scripts share. Source it from the top of the checkout.

# The interpreter that the distribution's Python packages are installed for.
PYTHON=${PYTHON:-/usr/bin/python3}
export PYTHONDONTWRITEBYTECODE=1

say() {
  echo "==> $*" >&2
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Takes the packages that are wanted, to name them where there is no apt.
update_lists() {
  if ! command -v apt-get >/dev/null; then
    say "There is no apt-get here. Please install these, as Debian calls them: $*"
    return 1
  fi
  # One broken third-party source makes it fail, and need not stop us.
  as_root apt-get update -qq >&2 || say "Some package lists could not be updated."
}

# Each argument is PACKAGE=WHAT, where WHAT is a program, a header (zlib.h) or a Python module
# (py:pytest). Installs the Debian packages of those that are missing.
need() {
  local entry what missing=()
  for entry in "$@"; do
    what=${entry#*=}
    case $what in
      py:*) "$PYTHON" -c "import ${what#py:}" ;;
      *.h) echo "#include <$what>" | "${CXX:-c++}" -E -x c++ - ;;
      *) command -v "$what" ;;
    esac >/dev/null 2>&1 || missing+=("${entry%%=*}")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing with apt-get: ${missing[*]}"
  update_lists "${missing[@]}"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

# The same for programs whose package would start them as a service, open to the network. They are
# only unpacked, into .deps. Each argument is a package and a program of one name, or PACKAGE=WHAT.
unpack() {
  local entry missing=()
  PATH=$PATH:$PWD/.deps/programs/usr/bin
  for entry in "$@"; do
    command -v "${entry#*=}" >/dev/null || missing+=("${entry%%=*}")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Unpacking into .deps/programs: ${missing[*]}"
  update_lists "${missing[@]}"
  download .deps/programs "${missing[@]}"
}

# Unpacks Debian packages into the folder that is named first.
download() {
  local folder=$1 archive
  shift
  mkdir -p "$folder"
  (cd "$folder" && apt-get download -qq "$@")
  for archive in "$folder"/*.deb; do
    dpkg -x "$archive" "$folder"
    rm "$archive"
  done
}

# Takes the build folder, and then options for CMake.
configure() {
  local folder=$1
  shift
  need g++="${CXX:-c++}" cmake=cmake ninja-build=ninja zlib1g-dev=zlib.h
  if command -v apt-get >/dev/null; then need ca-certificates=/usr/sbin/update-ca-certificates; fi
  local generator=(-G Ninja)
  [[ -f $folder/CMakeCache.txt ]] && generator=()
  cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING -Wno-deprecated "$@" >&2
}
