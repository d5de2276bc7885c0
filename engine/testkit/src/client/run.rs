//! What one start of the client sent to the outside.

use serde_json::Value;

use super::script::ToolResult;
use super::server::Traffic;

#[derive(Debug)]
pub struct Run {
    /// Every request to the API, which is all that a model would have read.
    pub requests: Vec<Value>,
    /// In order of arrival, subagents' too.
    pub results: Vec<ToolResult>,
    /// The bodies that the sink received.
    pub sink: Vec<String>,
    /// The arguments of the calls that the MCP server received.
    pub mcp: Vec<Value>,
    /// What the user got: the printed events, or the screen.
    pub shown: String,
}

impl Run {
    pub(super) fn new(traffic: Traffic, shown: String) -> Run {
        let Traffic { model, sink, mcp } = traffic;
        Run { requests: model.requests, results: model.results, sink, mcp, shown }
    }

    pub fn model_saw(&self, text: &str) -> bool {
        self.requests.iter().any(|request| holds(request, text))
    }

    /// The model got the text that stood beside the secret, and not the secret.
    #[track_caller]
    pub fn assert_masked(&self, secret: &str, beside: &str) {
        assert!(!self.model_saw(secret), "the model saw the secret: {:#?}", self.results);
        assert!(self.model_saw(beside), "the model never got {beside:?}: {:#?}\n{}", self.results, self.shown);
    }

    /// Whether each tool call failed.
    pub fn failures(&self) -> Vec<bool> {
        self.results.iter().map(|result| result.is_error).collect()
    }

    /// The id by which a run in print mode is resumed.
    pub fn session(&self) -> String {
        let mut events = self.shown.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.find_map(|event| event["session_id"].as_str().map(str::to_owned)).expect("an event names the session")
    }
}

pub(super) fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(items) => items.iter().any(|item| holds(item, text)),
        Value::Object(fields) => fields.iter().any(|(key, item)| key.contains(text) || holds(item, text)),
        _ => false,
    }
}
