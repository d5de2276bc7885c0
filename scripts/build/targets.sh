# shellcheck shell=sh disable=SC2034,SC2154 # the scripts that source this set root and use the variables
# What the packaging scripts share: the platforms, the version, checksums and the package as a commit.

# Windows has no ABI in its name, since MSVC builds it natively and MinGW when cross-building.
all_targets='x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows'

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

host_triple() {
  command -v cargo >/dev/null || fail "this needs Rust 1.94 or later: https://rustup.rs"
  rustc -vV | sed -n 's/^host: //p'
}

host_target() {
  host_triple | sed -e 's/windows-.*/windows/' -e 's/linux-musl$/linux-gnu/'
}

engine_file() {
  case $1 in *windows) echo keyfence.exe ;; *) echo keyfence ;; esac
}

plugin_version() {
  sed -n 's/^  "version": "\(.*\)",$/\1/p' "$root/.claude-plugin/plugin.json"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

# Lists the files of the package in the current folder in SHA256SUMS.
write_checksums() {
  sums=$(find . -type f ! -name SHA256SUMS | cut -c 3- | LC_ALL=C sort | while read -r file; do sha256 "$file"; done)
  printf '%s\n' "$sums" >SHA256SUMS
}

# Commits the package in the current folder to $GIT_DIR, and prints the commit. Arguments go to git commit-tree.
commit_package() {
  git --work-tree=. add --all --force &&
    find . -type f -name keyfence -exec git --work-tree=. update-index --chmod=+x {} + &&
    git -c user.name=keyfence -c user.email= commit-tree "$@" "$(git write-tree)"
}

# Prints the comment that opens the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
  exit 2
}
