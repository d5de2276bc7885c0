# shellcheck shell=sh disable=SC2154 # the scripts that source this set root
# Installs the programs that tests, linters and cross-builds need, if they are missing.

client_version=2.1.358

# Pinned tools live outside the checkout, each version in a folder of its own.
tools=${KEYFENCE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/keyfence-tools}

# Arguments are PACKAGE or PROGRAM=PACKAGE, by Debian's names.
need_programs() {
  missing=
  for entry; do
    command -v "${entry%=*}" >/dev/null || missing="$missing ${entry#*=}"
  done
  [ -n "$missing" ] || return 0
  echo "installing$missing" >&2
  # shellcheck disable=SC2086 # a list of names
  if command -v apt-get >/dev/null; then
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
  elif command -v brew >/dev/null; then
    brew install --quiet $missing >&2
  else
    fail "install these, then try again:$missing"
  fi
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Sets tool to the folder of the tool named $1, and fills it, once, with the function $2.
need_tool() {
  tool=$tools/$(printf %s "$1" | tr -c 'A-Za-z0-9.' -)
  [ -e "$tool/installed" ] && return
  echo "installing $1" >&2
  rm -rf "$tool"
  mkdir -p "$tools"
  shift
  "$@" >&2
  : >"$tool/installed"
}

# Puts the programs of the npm package $1, as NAME@VERSION, on PATH.
need_npm() {
  need_tool "${1#@}" install_from_npm "$1"
  PATH=$tool/node_modules/.bin:$PATH
}

install_from_npm() {
  need_programs npm
  npm install --silent --no-audit --no-fund --prefix "$tool" "$1"
}

# Puts the program of the conda-forge package $1, as NAME=VERSION, on PATH, unless the program $2 is there already.
need_conda() {
  command -v "$2" >/dev/null && return
  need_tool "$1" conda_install "$1"
  PATH=$PATH:$tool/bin
}

conda_install() {
  command -v micromamba >/dev/null || fail "install micromamba, to get $* from conda-forge"
  micromamba create --quiet --yes --prefix "$tool" --override-channels --channel conda-forge "$@"
}

# Sets KEYFENCE_TEST_CLIENT to the Claude Code that the tests drive, unless it names one already.
need_client() {
  [ -n "${KEYFENCE_TEST_CLIENT-}" ] && return
  need_npm "@anthropic-ai/claude-code@$client_version"
  export KEYFENCE_TEST_CLIENT="$tool/node_modules/@anthropic-ai/claude-code/bin/claude.exe"
}
