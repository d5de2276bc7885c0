# Reads a hook event. Prints its name, a space, and its tool_response with every text withheld.
# Split at quotes, JSON alternates between strings and the structure around them.
BEGIN { RS = "\"" }

in_string {
  if (length(text) < 64) text = text $0
  if (match($0, /\\+$/) && RLENGTH % 2) next # an escaped quote
  in_string = 0
  after_string = 1
  next
}

{
  if (after_string) end_string($0 ~ /^[ \t\r\n]*:/)
  for (i = 1; i <= length($0); i++) structure(substr($0, i, 1))
  in_string = 1
  text = ""
}

END { print name, (response == "" ? "null" : response) }

function end_string(is_key) {
  if (is_key) key = text
  if (is_key && depth == 1) field = text
  else if (field == "hook_event_name") name = text
  else if (field == "tool_response") response = response "\"" shown(is_key) "\""
}

# The client checks keys and tags against the tool's schema.
function shown(is_key) {
  if (text == "" || (text ~ /^[A-Za-z_]+$/ && (is_key || key ~ /^(type|mode|status)$/))) return text
  return "[keyfence] withheld: there is no engine to check this"
}

function structure(c) {
  if (c == "}" || c == "]") depth--
  if (depth == 0 || (depth == 1 && c == ",")) field = ""
  if (field == "tool_response" && c !~ /[ \t\r\n]/ && !(depth == 1 && c == ":")) response = response c
  if (c == "{" || c == "[") depth++
}
