//! What a command hook answers, and how Claude Code wants it spelt.

use policy::Verdict;
use serde_json::{Map, Value, json};

use super::event::Kind;

#[derive(Default)]
pub struct Reply {
    /// On a tool call. A pass says nothing, so that the user's own permission rules decide.
    pub verdict: Verdict,
    /// A tool's input, changed. It is stored and shown, so it holds no value.
    pub input: Option<Value>,
    /// Why a prompt is not sent.
    pub blocked: Option<String>,
    /// A tool's result, with its strings changed.
    pub output: Option<Value>,
    /// Why the turn must end.
    pub stop: Option<String>,
    pub for_user: Vec<String>,
    pub for_agent: Vec<String>,
}

impl Reply {
    /// `None` if there is nothing to say.
    pub fn into_json(self, kind: Kind) -> Option<Value> {
        let (mut reply, mut specific) = (Map::new(), Map::new());
        if let Some(objection) = self.verdict.objection() {
            let decision = if matches!(self.verdict, Verdict::Ask(_)) { "ask" } else { "deny" };
            specific.insert("permissionDecision".into(), decision.into());
            specific.insert("permissionDecisionReason".into(), objection.to_string().into());
        }
        if let Some(reason) = self.blocked {
            reply.extend([("decision".into(), "block".into()), ("reason".into(), reason.into())]);
            if kind == Kind::UserPromptSubmit {
                specific.insert("suppressOriginalPrompt".into(), true.into());
            }
        }
        if let Some(reason) = self.stop {
            reply.extend([("continue".into(), false.into()), ("stopReason".into(), reason.into())]);
        }
        specific.extend(self.input.map(|input| ("updatedInput".into(), input)));
        specific.extend(self.output.map(|output| ("updatedToolOutput".into(), output)));
        if !self.for_agent.is_empty() {
            specific.insert("additionalContext".into(), self.for_agent.join("\n").into());
        }
        if !self.for_user.is_empty() {
            let lines: Vec<_> = self.for_user.iter().map(|line| format!("keyfence: {line}")).collect();
            reply.insert("systemMessage".into(), lines.join("\n").into());
        }
        if !specific.is_empty() {
            specific.insert("hookEventName".into(), json!(format!("{kind:?}")));
            reply.insert("hookSpecificOutput".into(), specific.into());
        }
        (!reply.is_empty()).then(|| reply.into())
    }
}
