//! Gives an MCP tool the values of its markers.
//!
//! The call is judged, and shown to the user, with its markers. Once it is allowed, the module relays it with values.

use anyhow::Result;
use detect::marker::{markers, splice};
use serde_json::Value;

use crate::fence::Fence;

/// The keys that the client adds to a tool's own input.
const ENVELOPE: &[&str] = &["tool", "tool_use_id", "agentId", "consent", "requestMeta"];

/// The input to relay, if the call was granted any value.
pub fn with_values(fence: &Fence, call: &Value) -> Result<Option<Value>> {
    let [tool, id] = ["tool", "tool_use_id"].map(|key| call[key].as_str().unwrap_or_default());
    let loans = fence.session().redeem(id)?;
    if loans.is_empty() {
        return Ok(None);
    }
    let members = call.as_object().into_iter().flatten().filter(|(key, _)| !ENVELOPE.contains(&key.as_str()));
    let mut input: Value = members.map(|(key, value)| (key.clone(), value.clone())).collect();
    let mut pending = vec![&mut input];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => {
                let value_of = |name: &str| loans.iter().find(|loan| loan.name == name).map(|loan| loan.value.expose());
                *text = splice(text, markers(text).filter_map(|marker| Some((marker.span, value_of(&marker.name)?))));
            }
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values_mut()),
            _ => {}
        }
    }
    // The relayed call meets PreToolUse too, where this lets it by, once.
    fence.session().grant(id, &format!("{tool} {input}"), &loans)?;
    Ok(Some(input))
}

pub fn is_relayed(fence: &Fence, tool: &str, input: &Value) -> bool {
    tool.starts_with("mcp__") && fence.session().redeem(&format!("{tool} {input}")).is_ok_and(|loans| !loans.is_empty())
}
