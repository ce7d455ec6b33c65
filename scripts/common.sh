# shellcheck shell=bash
# What the project's scripts share. Source it; it sets `root` to the checkout.
root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)

java_bin=${JAVA_HOME:+$JAVA_HOME/bin/}
# shellcheck disable=SC2034
cargo_target=${CARGO_TARGET_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/sedonaj/target}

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

# A digest of the names, sizes and times of the files under the arguments.
fingerprint() {
  find "$@" -name target -prune -o -type f -printf '%p %s %T@\n' | cksum
}

# build_if_changed STAMP FINGERPRINT COMMAND...: runs the command unless it last succeeded with this fingerprint.
build_if_changed() {
  local stamp=$root/target/$1.stamp current=$2
  mkdir -p "$root/target"
  (
    flock -n 9 || { say "waiting for another build" && flock 9; }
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
