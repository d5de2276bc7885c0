# shellcheck shell=sh disable=SC2154 # from-source.sh sets the variables
# Answers one hook event while there is no engine: SessionStart waits for the build, and nothing else gets through.

kf_event=$(cat)
kf_reading=$(printf %s "$kf_event" | LC_ALL=C awk -f "$KEYFENCE_PLUGIN_ROOT/scripts/launcher/withhold.awk")
kf_name=${kf_reading%% *}

kf_patience=none
[ "$kf_name" = SessionStart ] && kf_patience='wait'
if obtain_engine "$kf_patience"; then
  printf %s "$kf_event" | PATH=$kf_path "$kf_home/keyfence" "$@"
  exit
fi

kf_message="[keyfence] Nothing can be checked for secrets, so prompts and tools are blocked. $kf_problem To work without it, run: claude plugin disable keyfence"
kf_json=\"$(printf %s "$kf_message" | tr -d '[:cntrl:]' | sed 's/[\\"]/\\&/g')\"
case $kf_name in
SessionStart)
  printf '{"systemMessage":%s}\n' "$kf_json"
  ;;
UserPromptSubmit)
  printf '{"decision":"block","reason":%s,"hookSpecificOutput":{"hookEventName":"UserPromptSubmit","suppressOriginalPrompt":true}}\n' "$kf_json"
  ;;
PostToolUse)
  # No exit code holds a result back. Only a replacement of the same shape does.
  printf '{"continue":false,"stopReason":%s,"hookSpecificOutput":{"hookEventName":"PostToolUse","updatedToolOutput":%s}}\n' \
    "$kf_json" "${kf_reading#* }"
  ;;
PostToolUseFailure | PostToolBatch)
  printf '{"continue":false,"stopReason":%s}\n' "$kf_json"
  ;;
Stop | SubagentStop | SessionEnd | ConfigChange | InstructionsLoaded) ;; # To block these would only keep the user from leaving.
*)
  printf '%s\n' "$kf_message" >&2
  exit 2
  ;;
esac
exit 0
