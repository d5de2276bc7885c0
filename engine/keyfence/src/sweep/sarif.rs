//! Findings as a SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use url::Url;

use super::Row;

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn log(rows: &[Row], errors: &[String]) -> Value {
    let rules: BTreeSet<_> = rows.iter().map(|row| &row.rule).collect();
    let rules = rules.into_iter().map(|id| json!({ "id": id, "shortDescription": { "text": id.replace('-', " ") } }));
    let notifications = errors.iter().map(|error| json!({ "level": "error", "message": { "text": error } }));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "keyfence", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules) } },
            "invocations": [{
                "executionSuccessful": errors.is_empty(),
                "toolExecutionNotifications": Vec::from_iter(notifications),
            }],
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(rows.iter().map(result)),
        }],
    })
}

fn result(row: &Row) -> Value {
    let uri = Url::from_file_path(Path::new(&row.path))
        .map_or_else(|()| utf8_percent_encode(&row.path, ESCAPED_IN_PATH).to_string(), String::from);
    json!({
        "ruleId": row.rule,
        "level": row.level,
        "message": { "text": row.message },
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": uri },
                "region": { "startLine": row.place.line, "startColumn": row.place.column },
            },
        }],
    })
}
