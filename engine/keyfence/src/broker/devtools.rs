//! As much of the DevTools protocol as filling a form takes, spoken to a browser on loopback.

use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};
use url::Url;

use crate::https;

/// A tab that shows a dialog answers nothing.
const PATIENCE: Duration = Duration::from_secs(15);

/// A tab, or a frame that has a process of its own.
#[derive(Deserialize)]
pub struct Page {
    id: String,
    #[serde(rename = "type")]
    kind: String,
}

/// The tab that was last active comes first.
pub fn pages(browser: &Url) -> Result<Vec<Page>> {
    let listed = https::client(browser, &[], PATIENCE).get(browser.join("/json/list")?.as_str()).call();
    let text = listed.and_then(|response| response.into_body().read_to_string());
    let pages: Option<Vec<Page>> = text.ok().and_then(|text| serde_json::from_str(&text).ok());
    let pages =
        pages.with_context(|| format!("no browser answers at {browser}. Start it with --remote-debugging-port"))?;
    Ok(pages.into_iter().filter(|page| ["page", "iframe"].contains(&page.kind.as_str())).collect())
}

pub struct Connection {
    socket: WebSocket<TcpStream>,
    last_id: u64,
}

/// One document, seen from a world that its own scripts cannot reach. It is gone once its frame navigates.
pub struct Document {
    object: Value,
    pub origin: String,
}

impl Connection {
    /// The address is built here, since the one that the browser lists could be anywhere.
    pub fn open(browser: &Url, page: &Page) -> Result<Self> {
        let stream = TcpStream::connect(&browser.socket_addrs(|| None)?[..])?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let address = format!("ws://{}/devtools/page/{}", browser.authority(), page.id);
        let (socket, _) = tungstenite::client(address, stream).map_err(|error| anyhow!("DevTools: {error}"))?;
        Ok(Self { socket, last_id: 0 })
    }

    /// The documents of the frames whose origin `is_wanted` accepts.
    pub fn documents(&mut self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Document>> {
        let tree = self.call("Page.getFrameTree", json!({}))?;
        let (mut waiting, mut documents) = (vec![&tree["frameTree"]], Vec::new());
        while let Some(node) = waiting.pop() {
            waiting.extend(node["childFrames"].as_array().into_iter().flatten().rev());
            if node["frame"]["securityOrigin"].as_str().is_some_and(&is_wanted) {
                // The frame may have moved on since, and a sandboxed one has no origin, so the document is asked too.
                documents.extend(self.document(&node["frame"]["id"]).ok().filter(|found| is_wanted(&found.origin)));
            }
        }
        Ok(documents)
    }

    fn document(&mut self, frame: &Value) -> Result<Document> {
        let world = self.call("Page.createIsolatedWorld", json!({"frameId": frame, "worldName": "keyfence"}))?;
        let found =
            self.call("Runtime.evaluate", json!({"expression": "document", "contextId": world["executionContextId"]}))?;
        let mut document = Document { object: found["result"]["objectId"].clone(), origin: String::new() };
        document.origin = self.apply(&document, "() => origin", Value::Null)?.as_str().unwrap_or_default().into();
        Ok(document)
    }

    /// Calls a JavaScript function in a document's world.
    pub fn apply(&mut self, document: &Document, function: &str, argument: Value) -> Result<Value> {
        let call = json!({
            "objectId": document.object,
            "functionDeclaration": function,
            "arguments": [{"value": argument}],
            "returnByValue": true,
        });
        let mut answer = self.call("Runtime.callFunctionOn", call)?;
        match answer.get("exceptionDetails") {
            Some(_) => bail!("the page could not be filled"),
            None => Ok(answer["result"]["value"].take()),
        }
    }

    /// An error's text is left out, as it could quote the call.
    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.socket.send(Message::text(json!({"id": self.last_id, "method": method, "params": params}).to_string()))?;
        loop {
            let message = self.socket.read().context("the browser does not answer")?;
            let mut answer: Value = serde_json::from_slice(&message.into_data()).unwrap_or_default();
            if answer["id"] == self.last_id {
                return answer.get_mut("result").map(Value::take).context("the page has changed or closed. Try again");
            }
        }
    }
}
