# A stand-in for Bitwarden's CLI. Its state is in the folder `bitwarden` beside it.
state=${0%/*}/bitwarden
echo "$*" >>"$state/calls"
fail() {
  echo "$1" >&2
  exit 1
}
[ -z "${BW_CLEANEXIT-}${BW_QUIET-}${BW_RAW-}${BW_RESPONSE-}${BW_PRETTY-}" ] || fail "The output would have another shape."
case " $* " in *" --nointeraction "*) ;; *) fail "This would wait for ever." ;; esac
status=locked
[ -n "${BW_SESSION-}" ] && [ "$BW_SESSION" = "$(cat "$state/session" 2>/dev/null)" ] && status=unlocked

case $1:$status in
status:*) echo "{\"status\":\"$status\"}" ;;
unlock:*)
  [ "$2 $3" = "--raw --passwordenv" ] && [ "$(printenv "$4")" = "$(cat "$state/password")" ] || fail "Invalid master password."
  [ -e "$state/mute" ] || head -c 64 /dev/urandom | base64 -w0 | tee "$state/session"
  ;;
lock:*) rm -f "$state/session" ;;
*:locked) fail "Vault is locked." ;;
sync:*) ;;
get:*) cat "$state/$3" 2>/dev/null || fail "Not found." ;;
create:*)
  id=$(cat /proc/sys/kernel/random/uuid)
  base64 -d | sed "s/^{/{\"id\":\"$id\",/" | tee "$state/$id"
  ;;
edit:*) base64 -d | tee "$state/$3" ;;
*) fail "Invalid command." ;;
esac
