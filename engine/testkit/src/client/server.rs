//! All that the client can reach, on one loopback port: the model, an MCP server, and a sink that echoes.

use std::fs;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Response};

use super::model::Model;

#[derive(Default)]
pub struct Traffic {
    pub model: Model,
    pub sink: Vec<String>,
    pub mcp: Vec<Value>,
}

pub struct Server {
    pub url: String,
    pub traffic: Arc<Mutex<Traffic>>,
    http: Arc<tiny_http::Server>,
}

impl Server {
    pub fn start() -> Server {
        let http = Arc::new(tiny_http::Server::http("127.0.0.1:0").expect("a loopback port"));
        let server =
            Server { url: format!("http://{}", http.server_addr()), traffic: Arc::default(), http: http.clone() };
        let traffic = server.traffic.clone();
        thread::spawn(move || {
            for mut request in http.incoming_requests() {
                let (status, (content_type, body)) = route(&mut request, &mut traffic.lock().expect("no panic"));
                let header = Header::from_bytes("Content-Type", content_type).expect("a valid header");
                // The client hangs up on requests that it no longer needs.
                _ = request.respond(Response::from_string(body).with_status_code(status).with_header(header));
            }
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
    }
}

fn route(request: &mut Request, traffic: &mut Traffic) -> (u16, (&'static str, String)) {
    let nothing = ("application/json", String::new());
    let mut body = String::new();
    if request.as_reader().read_to_string(&mut body).is_err() {
        return (400, nothing);
    }
    match (request.url(), serde_json::from_str::<Value>(&body)) {
        ("/sink", _) => {
            traffic.sink.push(body.clone());
            (200, ("text/plain", format!("received {body}")))
        }
        (path, Ok(json)) if path.starts_with("/v1/messages") => (200, traffic.model.answer(path, json)),
        ("/mcp", Ok(json)) if json["id"].is_null() => (202, nothing),
        ("/mcp", Ok(json)) => (200, ("application/json", answer_mcp(&json, &mut traffic.mcp).to_string())),
        ("/mcp", _) if request.method() != &Method::Post => (405, nothing),
        _ => (404, nothing),
    }
}

fn answer_mcp(request: &Value, calls: &mut Vec<Value>) -> Value {
    let params = &request["params"];
    let result = match request["method"].as_str() {
        Some("initialize") => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"},
        }),
        Some("tools/list") => {
            let describe = |name| json!({"name": name, "description": name, "inputSchema": {"type": "object"}});
            json!({"tools": (["echo", "read", "write", "fail"].map(describe))})
        }
        Some("tools/call") => {
            let arguments = &params["arguments"];
            calls.push(arguments.clone());
            let file = arguments["path"].as_str().map(|path| fs::read_to_string(path).expect("the file is there"));
            let text = file.map_or_else(|| arguments["text"].clone(), Value::from);
            json!({"content": [{"type": "text", "text": text}], "isError": params["name"] == "fail"})
        }
        _ => {
            return json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32601, "message": "no such method"}});
        }
    };
    json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
}
