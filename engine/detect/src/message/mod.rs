//! Reads a user's own message, and turns what it carries into records.

mod record;

pub use record::{Credential, Field, Message};

use crate::{Detector, Source};

impl Detector {
    /// The credentials in a user's message. `project` is the name of the project's folder.
    pub fn message(&self, text: &str, project: &str) -> Message {
        let credentials = self.scan(text, Source::Prompt).into_iter().map(|finding| Credential {
            service: finding.service.clone().unwrap_or_else(|| project.into()),
            account: None,
            environment: None,
            provisional: false,
            hosts: finding.hosts.clone(),
            fields: vec![Field {
                role: finding.role,
                value: finding.value(text),
                name: finding.name,
                named_by_user: false,
                span: finding.span,
                rule: Some(finding.rule),
                confidence: finding.confidence,
                part: false,
            }],
        });
        Message { credentials: credentials.collect(), candidates: Vec::new() }
    }
}
