# shellcheck shell=bash
# Functions that the scripts share. Source this file from the top of the checkout. It must work in
# bash 3.2, which macOS has.

on_mac() {
  [[ $(uname -s) == Darwin ]]
}

# shellcheck disable=SC2034
CPUS=$(getconf _NPROCESSORS_ONLN)

if on_mac; then
  # A CMake from an Intel Homebrew would build for Rosetta.
  export CMAKE_APPLE_SILICON_PROCESSOR=arm64
  # Apple's Python is too old, and Homebrew's installs packages only in a virtual environment.
  PYTHON=${PYTHON:-$PWD/.deps/python/bin/python3}
else
  # The interpreter that the distribution's Python packages are installed for.
  PYTHON=${PYTHON:-/usr/bin/python3}
fi
export PYTHONDONTWRITEBYTECODE=1

say() {
  echo "==> $*" >&2
}

# Runs a command as root, under a lock: .ci/run runs two scripts at once, and apt allows only one.
as_root() {
  set -- flock "$PWD/scripts" "$@"
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Updates apt's package lists. The arguments are the packages to ask for on a system without apt.
update_lists() {
  if ! command -v apt-get >/dev/null; then
    say "apt-get was not found. Please install these packages (Debian's names): $*"
    return 1
  fi
  # One broken third-party source makes the update fail, but the other lists are still usable.
  as_root apt-get update -qq >&2 || say "Some package lists could not be updated."
}

# Installs packages with Homebrew, given their Debian names. Homebrew starts no services.
brew_install() {
  if ! command -v brew >/dev/null; then
    say "Please install Homebrew (https://brew.sh), or these packages (Debian's names): $*"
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
# Installs the package of each WHAT that is missing, with apt or on a Mac with Homebrew.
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

# Like need, but only unpacks the packages into .deps, because installing them would start a network
# service. Each argument is PACKAGE=PROGRAM, or one name if the two are the same.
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

# download FOLDER PACKAGE...: unpacks Debian packages into FOLDER.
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

# download_foreign FOLDER ARCHITECTURE PACKAGE...: like download, for another architecture. It uses
# private package lists, so the machine's apt is not changed.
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

# from_conda NAME=VERSION [PROGRAM]: installs a program that Debian lacks from conda-forge. PROGRAM is
# needed if it is not named after its package.
from_conda() {
  local name=${1%%=*}
  PATH=$PATH:$PWD/.deps/conda/$name/bin
  command -v "${2:-$name}" >/dev/null && return
  if ! command -v micromamba >/dev/null; then
    say "Please install $name ${1#*=}, or micromamba, which then gets it from conda-forge."
    return 1
  fi
  say "Installing into .deps/conda: $1"
  micromamba create --quiet --yes --prefix "$PWD/.deps/conda/$name" --channel conda-forge "$1" >&2
}

# Installs ONNX Runtime for tests/e2e/onnx_model.py. The Python that comes with it stays off the PATH,
# so that it does not hide the system's.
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

# Installs PyTorch, OpenVINO and gguf for the programs in tests/runtimes.
need_runtimes() {
  local folder=$PWD/.deps/conda/runtimes
  compgen -G "$folder/conda-meta/pytorch-2.13.*.json" >/dev/null && return
  if ! command -v micromamba >/dev/null; then
    say "Please install micromamba, which then gets PyTorch and OpenVINO from conda-forge."
    return 1
  fi
  say "Installing into .deps/conda: PyTorch and OpenVINO"
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge python=3.12 gguf \
    pytorch-cpu=2.13 libopenvino-intel-cpu-plugin=2026.4 libopenvino-onnx-frontend >&2
}

# Installs the programs that the end-to-end tests use.
need_for_tests() {
  need python3-pytest=py:pytest python3-prometheus-client=py:prometheus_client tmux=tmux
  on_mac || need openssl=openssl libcap2-bin=/sbin/setcap
  unpack prometheus
  on_mac || unpack prometheus-node-exporter
  # Newer Debian releases have promtool in a package of its own.
  unpack promtool
}

# configure FOLDER [CMAKE_OPTION...]: installs the build tools, and configures a build in FOLDER.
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
