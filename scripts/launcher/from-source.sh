# shellcheck shell=sh
# The launcher's way on when no prebuilt engine fits: run one that was built here, build one, or refuse.

# The agent's shell and a terminal have no CLAUDE_PLUGIN_DATA, and must find the same engine as the hooks.
kf_cache=${XDG_CACHE_HOME:-$HOME/.cache}/keyfence/engines
kf_source=$KEYFENCE_PLUGIN_ROOT/engine
kf_wait_seconds=890 # just inside the SessionStart hook's timeout

# An engine belongs to one version of the plugin in one folder.
kf_owner=
while read -r kf_line; do
  case $kf_line in '"version"'*) kf_owner="$kf_line $KEYFENCE_PLUGIN_ROOT" && break ;; esac
done <"$KEYFENCE_PLUGIN_ROOT/.claude-plugin/plugin.json"

# Succeeds when the engine in folder $1 is this plugin's, and no source has changed since its build began.
is_current() {
  [ -x "$1/keyfence" ] && read -r kf_line <"$1/owner" && [ "$kf_line" = "$kf_owner" ] || return
  for kf_file in "$kf_source"/Cargo.* "$kf_source"/*/Cargo.toml "$kf_source"/*/build* "$kf_source"/*/build/* \
    "$kf_source"/*/src/* "$kf_source"/*/src/*/* "$kf_source"/*/src/*/*/* \
    "$KEYFENCE_PLUGIN_ROOT"/config/* "$KEYFENCE_PLUGIN_ROOT"/config/*/*; do
    # shellcheck disable=SC3013 # every sh has -nt
    [ "$kf_file" -nt "$1/owner" ] && return 1
  done
  return 0
}

for kf_home in "$kf_cache"/*; do
  is_current "$kf_home" && exec "$kf_home/keyfence" "$@"
done

# An app that is started from the desktop has a bare PATH.
kf_path=$PATH
PATH=$PATH:/usr/bin:/bin:${CARGO_HOME:-$HOME/.cargo}/bin:/opt/homebrew/bin:/usr/local/bin
kf_home=$kf_cache/$(printf %s "$kf_owner" | cksum | tr ' ' -)

is_building() {
  kf_builder=$(readlink "$kf_home/lock") && kill -0 "$kf_builder" 2>/dev/null
}

# Runs in the background, so that a hook's timeout or Esc does not throw minutes of work away.
build() {
  trap '' HUP INT
  kf_pid=$(exec sh -c 'echo $PPID')
  [ -L "$kf_home/lock" ] && ! is_building && rm -f "$kf_home/lock"
  ln -s "$kf_pid" "$kf_home/lock" || return
  if ! is_current "$kf_home"; then
    printf '%s\n' "$kf_owner" >"$kf_home/next-owner"
    # Cargo obeys the configuration of the folder that it starts in, so that must not be the user's project.
    if cd "$kf_source" && unset CARGO_BUILD_TARGET &&
      cargo build --release --locked -p keyfence --target-dir "$kf_home/target" >"$kf_home/build.log" 2>&1 &&
      mv -f "$kf_home/target/release/keyfence" "$kf_home/keyfence"; then
      mv -f "$kf_home/next-owner" "$kf_home/owner"
      rm -rf "$kf_home/target"
      remove_orphans
    else
      : >"$kf_home/failed"
    fi
  fi
  rm -f "$kf_home/lock"
}

# Removes the engines of plugin folders that are gone.
remove_orphans() {
  for kf_file in "$kf_cache"/*/owner; do
    read -r kf_line <"$kf_file" && [ ! -d "/${kf_line#* /}" ] && rm -rf "${kf_file%/owner}"
  done
}

# Builds the engine, waiting for it if $1 is "wait". When there is none to run yet, fails with the reason in kf_problem.
obtain_engine() {
  if [ ! -f "$kf_source/Cargo.toml" ]; then
    kf_problem="This package has no engine for $(uname -sm). Install Rust (https://rustup.rs), then install keyfence from its source repository, which builds one."
    return 1
  fi
  if ! command -v cargo >/dev/null; then
    kf_problem="This copy has no prebuilt engine for $(uname -sm), and there is no cargo to build one. Install keyfence from a release, or install Rust (https://rustup.rs) and start Claude Code again."
    return 1
  fi
  kf_problem="The engine cannot be built, because $kf_cache is not writable."
  mkdir -p "$kf_home" || return
  [ "$1" = wait ] && rm -f "$kf_home/failed"
  if [ ! -e "$kf_home/failed" ] && ! is_building; then
    build </dev/null >/dev/null 2>&1 &
  fi
  while [ "$1" = wait ] && [ $((kf_wait_seconds -= 1)) -gt 0 ] && sleep 1 && is_building; do :; done
  is_current "$kf_home" && return
  if [ -e "$kf_home/failed" ]; then
    kf_problem="The engine failed to build; it needs Rust 1.94 or later and a C compiler. See $kf_home/build.log, then start Claude Code again."
  else
    kf_problem="The engine is being built, which happens once and takes a few minutes. Try again shortly."
  fi
  return 1
}

if [ "${1-}" = hook ]; then
  # shellcheck source=scripts/launcher/no-engine.sh
  . "$KEYFENCE_PLUGIN_ROOT/scripts/launcher/no-engine.sh"
fi

# The module's calls have ten seconds, and a person at a terminal has the time.
kf_patience='wait'
[ "${1-}" = serve ] && kf_patience=none
[ -t 2 ] && command -v cargo >/dev/null && echo "[keyfence] Building the engine. This happens once and takes a few minutes." >&2
obtain_engine "$kf_patience" && PATH=$kf_path && exec "$kf_home/keyfence" "$@"
printf '[keyfence] %s\n' "$kf_problem" >&2
exit 2
