# shellcheck shell=bash
# What the scripts share. Source it from the top of the checkout. macOS has bash 3.2.

on_mac() {
  [[ $(uname -s) == Darwin ]]
}

# shellcheck disable=SC2034
CPUS=$(getconf _NPROCESSORS_ONLN)

if on_mac; then
  # A CMake from an Intel Homebrew would build for Rosetta.
  export CMAKE_APPLE_SILICON_PROCESSOR=arm64
  # Apple's is too old, and Homebrew's takes packages only in a virtual environment.
  PYTHON=${PYTHON:-$PWD/.deps/python/bin/python3}
else
  # The interpreter that the distribution's Python packages are installed for.
  PYTHON=${PYTHON:-/usr/bin/python3}
fi
export PYTHONDONTWRITEBYTECODE=1

say() {
  echo "==> $*" >&2
}

# .ci/run has two scripts running, and apt serves one at a time.
as_root() {
  set -- flock "$PWD/scripts" "$@"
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

# Takes Debian's names. Homebrew starts no service unasked.
brew_install() {
  if ! command -v brew >/dev/null; then
    say "Please install Homebrew (https://brew.sh), or these, as Debian calls them: $*"
    return 1
  fi
  local package formulas='' modules=''
  for package in "$@"; do
    case $package in
      g++)
        say "Please install Xcode's command line tools: xcode-select --install"
        return 1
        ;;
      python3) ;;
      python3-*) modules+=" ${package#python3-}" ;;
      ninja-build) formulas+=" ninja" ;;
      libssl-dev) formulas+=" openssl@3" ;;
      promtool) formulas+=" prometheus" ;;
      *) formulas+=" $package" ;;
    esac
  done
  # shellcheck disable=SC2086
  [[ -z $formulas ]] || brew install $formulas >&2
  if [[ $* == *python3* && ! -x $PYTHON ]]; then
    brew install python@3.13 >&2
    "$(brew --prefix python@3.13)/bin/python3.13" -m venv .deps/python
  fi
  # shellcheck disable=SC2086
  [[ -z $modules ]] || "$PYTHON" -m pip install --quiet $modules >&2
}

# Each argument is PACKAGE=WHAT, where WHAT is a program, a path or a Python module (py:pytest).
# Installs the Debian packages of those that are missing, or on a Mac what Homebrew has instead.
need() {
  local entry what missing=()
  for entry in "$@"; do
    what=${entry#*=}
    case $what in
      py:*) "$PYTHON" -c "import ${what#py:}" ;;
      /*) [[ -e $what ]] ;;
      *) command -v "$what" ;;
    esac >/dev/null 2>&1 || missing+=("${entry%%=*}")
  done
  ((${#missing[@]} > 0)) || return 0
  if on_mac; then
    brew_install "${missing[@]}"
    return
  fi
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
  if on_mac; then
    brew_install "${missing[@]}"
    return
  fi
  say "Unpacking into .deps/programs: ${missing[*]}"
  update_lists "${missing[@]}"
  download .deps/programs "${missing[@]}"
}

# Unpacks Debian packages into the folder that is named first.
download() {
  local folder=$1 archive
  shift
  mkdir -p "$folder"
  (cd "$folder" && flock "$OLDPWD/scripts" apt-get download -qq "$@")
  for archive in "$folder"/*.deb; do
    dpkg -x "$archive" "$folder"
    rm "$archive"
  done
}

# The same for packages of another architecture, which is named second. It has lists of its own, so
# the machine's apt is not changed.
download_foreign() {
  local folder=$PWD/$1 architecture=$2
  shift 2
  mkdir -p "$folder/apt/partial"
  printf '%s\n' "APT::Architecture \"$architecture\";" "APT::Architectures { \"$architecture\"; };" \
    "Dir::State::Lists \"$folder/apt\";" "Dir::Cache \"$folder/apt\";" \
    'Dir::State::status "/dev/null";' >"$folder/apt.conf"
  apt-get -c "$folder/apt.conf" update -qq >&2 || say "Some package lists could not be updated."
  download "$folder" -c "$folder/apt.conf" "$@"
  rm -r "$folder/apt" "$folder/apt.conf"
}

# For a program that Debian lacks. Takes NAME=VERSION, as conda-forge has it.
from_conda() {
  local name=${1%%=*}
  PATH=$PATH:$PWD/.deps/conda/$name/bin
  command -v "$name" >/dev/null && return
  if ! command -v micromamba >/dev/null; then
    say "Please install $name ${1#*=}, or micromamba, which then gets it from conda-forge."
    return 1
  fi
  say "Installing into .deps/conda: $1"
  micromamba create --quiet --yes --prefix "$PWD/.deps/conda/$name" --channel conda-forge "$1" >&2
}

# For tests/e2e/onnx_model.py. Its Python stays off the PATH, where it would hide the system's.
need_onnxruntime() {
  local folder=$PWD/.deps/conda/onnxruntime version=1.24.2
  compgen -G "$folder/conda-meta/onnxruntime-$version-*.json" >/dev/null && return
  if ! command -v micromamba >/dev/null; then
    say "Please install micromamba, which then gets ONNX Runtime $version from conda-forge."
    return 1
  fi
  say "Installing into .deps/conda: onnxruntime=$version"
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
    "onnxruntime=$version=*_cpu" python=3.11 >&2
}

# What the end-to-end tests use.
need_for_tests() {
  need python3-pytest=py:pytest python3-prometheus-client=py:prometheus_client tmux=tmux
  on_mac || need openssl=openssl libcap2-bin=/sbin/setcap
  unpack prometheus
  on_mac || unpack prometheus-node-exporter
  # Newer releases have split it off.
  unpack promtool
}

# Takes the build folder, and then options for CMake.
configure() {
  local folder=$1
  shift
  need g++="${CXX:-c++}" cmake=cmake ninja-build=ninja
  if on_mac; then
    need libssl-dev=/opt/homebrew/opt/openssl@3
  elif command -v apt-get >/dev/null; then
    need ca-certificates=/usr/sbin/update-ca-certificates libssl-dev=/usr/include/openssl/ssl.h
  fi
  CMAKE_GENERATOR=Ninja cmake -S . -B "$folder" --log-level=WARNING -Wno-deprecated "$@" >&2
}
