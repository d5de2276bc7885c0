//! A stand-in for the Messages API that plays a script and keeps all that it is sent.

use std::collections::{HashSet, VecDeque};

use serde_json::{Value, json};

use super::script::{ToolResult, Turn};
use crate::fake;

#[derive(Default)]
pub struct Model {
    pub requests: Vec<Value>,
    pub results: Vec<ToolResult>,
    script: VecDeque<Turn>,
    subagents: Vec<(String, VecDeque<Turn>)>,
    open_calls: HashSet<String>,
}

impl Model {
    pub fn playing(turns: impl IntoIterator<Item = Turn>) -> Model {
        Model { script: turns.into_iter().collect(), ..Model::default() }
    }

    /// The content type and body that answer a request to `/v1/messages` or below.
    pub fn answer(&mut self, path: &str, request: Value) -> (&'static str, String) {
        let answer = if path.contains("count_tokens") {
            ("application/json", json!({"input_tokens": request.to_string().len() / 4}).to_string())
        } else if request["stream"] == true {
            ("text/event-stream", as_events(self.reply(&request)))
        } else {
            ("application/json", self.reply(&request).to_string())
        };
        self.requests.push(request);
        answer
    }

    fn reply(&mut self, request: &Value) -> Value {
        for block in items(&request["messages"]).iter().flat_map(|message| items(&message["content"])) {
            if block["tool_use_id"].as_str().is_some_and(|id| self.open_calls.remove(id)) {
                self.results.push(ToolResult { text: text_of(&block["content"]), is_error: block["is_error"] == true });
            }
        }
        let turn = self.next_turn(request);
        let content = self.content(turn);
        json!({
            "id": format!("msg_{}", fake("~id24")),
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "stop_reason": if content[0]["type"] == "text" { "end_turn" } else { "tool_use" },
            "content": content,
            "usage": {"input_tokens": 1, "output_tokens": 1},
        })
    }

    fn next_turn(&mut self, request: &Value) -> Turn {
        // A request without tools is the client's own, such as for a session's title.
        if items(&request["tools"]).is_empty() {
            return Turn::Say("ok");
        }
        let opening = text_of(&request["messages"][0]["content"]);
        let subagent = self.subagents.iter_mut().find(|(task, _)| opening.contains(task));
        subagent.map_or(&mut self.script, |(_, script)| script).pop_front().unwrap_or(Turn::Say("All done."))
    }

    fn content(&mut self, turn: Turn) -> Vec<Value> {
        let calls = match turn {
            Turn::Say(text) => return vec![json!({"type": "text", "text": text})],
            Turn::Later(decide) => return self.content(decide(&self.results)),
            Turn::Calls(calls) => calls,
        };
        let blocks = calls.into_iter().map(|call| {
            let id = format!("toolu_{}", fake("~id24"));
            self.open_calls.insert(id.clone());
            if call.tool == "Agent" {
                self.subagents.push((text_of(&call.input["prompt"]), call.subagent.into()));
            }
            json!({"type": "tool_use", "id": id, "name": call.tool, "input": call.input})
        });
        blocks.collect()
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text_of(content: &Value) -> String {
    let texts = content.as_str().into_iter().chain(items(content).iter().filter_map(|block| block["text"].as_str()));
    texts.collect::<Vec<_>>().join("\n")
}

fn as_events(mut message: Value) -> String {
    let content = std::mem::replace(&mut message["content"], json!([]));
    let end = json!({"type": "message_delta", "delta": {"stop_reason": message["stop_reason"].take()}, "usage": message["usage"]});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, block) in items(&content).iter().enumerate() {
        let mut empty = block.clone();
        let delta = if block["type"] == "text" {
            empty["text"] = json!("");
            json!({"type": "text_delta", "text": block["text"]})
        } else {
            empty["input"] = json!({});
            json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.extend([end, json!({"type": "message_stop"})]);
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", text_of(&event["type"]))).collect()
}
