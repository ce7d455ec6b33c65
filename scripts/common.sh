# shellcheck shell=bash
# What the project's scripts share. Source it; it sets `root` to the checkout.
# They must run on a Mac too, which has bash 3.2 and no GNU tools.
root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)

java_bin=${JAVA_HOME:+$JAVA_HOME/bin/}
# Outside the checkout, so that a second clone reuses the long cold build.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sedonaj
# shellcheck disable=SC2034
cargo_target=${CARGO_TARGET_DIR:-$cache/target}

say() { echo "sedonaj: $*" >&2; }

# Installs the Debian packages that are named and missing, where it may; else names them and fails.
install_packages() {
  command -v dpkg-query >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo -n)
  say "installing ${missing[*]}"
  if ! { "${as_root[@]}" apt-get update -q &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
      -o DPkg::Lock::Timeout=300 "${missing[@]}"; } >&2; then
    say "cannot install them; run: sudo apt-get install ${missing[*]}"
    return 1
  fi
}

# Takes pairs of a command and the Debian package that has it, and makes sure of the commands.
need_commands() {
  local missing=() packages=() command
  while (($#)); do
    command -v "$1" >/dev/null || { missing+=("$1") && packages+=("$2"); }
    shift 2
  done
  ((${#missing[@]})) || return 0
  install_packages "${packages[@]}" || return 1
  for command in "${missing[@]}"; do
    command -v "$command" >/dev/null || { say "$command is missing; please install it" && return 1; }
  done
}

# python_environment NAME REQUIREMENTS: makes sure of a Python with these packages, at $cache/NAME.
python_environment() {
  cmp -s "$2" "$cache/$1/requirements.txt" && return
  need_commands python3 python3
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  say "installing ${2#"$root"/}"
  python3 -m venv --clear "$cache/$1"
  "$cache/$1/bin/pip" install --quiet --disable-pip-version-check -r "$2" >&2
  cp "$2" "$cache/$1/requirements.txt"
}

# The name of this machine's platform, as in native/platforms.txt.
host_platform() {
  local system=windows machine
  case $(uname -s) in
    Linux) system=linux && [[ $(ldd --version 2>&1) != musl* ]] || system=linux-musl ;;
    Darwin) system=macos ;;
  esac
  machine=$(uname -m)
  echo "$system-${machine/arm64/aarch64}"
}

# library_of PLATFORM: the path of its native library on a class path.
library_of() {
  case $1 in
    windows-*) echo "io/sedonaj/lib/$1/sedonaj.dll" ;;
    macos-*) echo "io/sedonaj/lib/$1/libsedonaj.dylib" ;;
    *) echo "io/sedonaj/lib/$1/libsedonaj.so" ;;
  esac
}

# triple_of PLATFORM: its Rust target, and after a dot the oldest glibc, if any.
triple_of() {
  awk -v name="$1" '$1 == name { print $2; found = 1 } END { exit !found }' "$root/native/platforms.txt" ||
    { say "no platform is named '$1': try $(cut -d ' ' -f 1 "$root/native/platforms.txt" | xargs)" && return 2; }
}

# A digest of the files under the arguments and of their names, the same in every checkout.
fingerprint() {
  (cd "$root" && find "${@#"$root"/}" \( -name target -o -name corpus \) -prune -o -type f -exec cksum {} + | LC_ALL=C sort | cksum)
}

# Takes the lock of descriptor 9 for as long as the shell holds that. Only Linux has flock(1).
lock() {
  perl -e 'open(my $file, ">&=9"); flock($file, 6) or do { warn "sedonaj: waiting for another build\n"; flock($file, 2) }'
}

# build_if_changed STAMP FINGERPRINT COMMAND...: runs the command unless it last succeeded with this fingerprint.
build_if_changed() {
  local stamp=$root/target/$1.stamp current=$2
  mkdir -p "$root/target"
  (
    lock
    [[ -f $stamp && $(<"$stamp") == "$current" ]] && exit
    rm -f "$stamp"
    "${@:3}" </dev/null >&2 9>&-
    echo "$current" >"$stamp"
  ) 9>"$stamp.lock"
}

# compile_into FOLDER CLASSPATH ARGUMENT...: runs javac, since Maven would take several times as long.
compile_into() {
  rm -rf "$1"
  "${java_bin}javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -g -proc:none -encoding UTF-8 \
    -source 17 -target 17 -Xlint:-options -d "$1" -cp "$2" "${@:3}"
}
