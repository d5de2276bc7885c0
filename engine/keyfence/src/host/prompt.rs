//! A prompt, as the module and the command hook each meet it.

use anyhow::Result;
use policy::config::PromptMode;
use vault::Watch;

use super::event::Event;
use super::reply::Reply;
use super::{client, open_routes};
use crate::fence::{Fence, Provenance, Spot};

/// What is to happen to a prompt.
#[derive(Default)]
pub struct Outcome {
    /// The text to send in its place.
    pub text: Option<String>,
    /// Why it is not sent.
    pub refusal: Option<String>,
    pub for_user: Option<String>,
    pub for_agent: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    /// A person at the keyboard of an interactive session.
    Person,
    /// A script, or whoever cannot be told from one.
    Caller,
    /// A monitor, a background agent or another session.
    Machine,
}

pub fn screen(fence: &mut Fence, text: &str, sender: Sender, can_rewrite: bool) -> Result<Outcome> {
    if let Some(name) = Fence::allow_request(text).filter(|_| sender == Sender::Person) {
        let said = fence.allow(name, false).unwrap_or_else(|error| format!("Not allowed: {error:#}."));
        return Ok(Outcome { refusal: Some(format!("[keyfence] {said}")), ..Outcome::default() });
    }
    if sender == Sender::Machine {
        let mut text = text.to_owned();
        let masked =
            fence.mask_text(&mut text, Provenance { route: "notification", ..Provenance::default() }).then_some(text);
        let refusal =
            masked.as_ref().filter(|_| !can_rewrite).map(|text| format!("[keyfence] This held a secret:\n\n{text}"));
        return Ok(Outcome { text: masked, refusal, ..Outcome::default() });
    }
    let prompted = fence.capture(text)?;
    let mut outcome = Outcome { for_user: prompted.for_user, for_agent: prompted.for_agent, ..Outcome::default() };
    match (prompted.masked, fence.config.prompt_mode) {
        (None, _) => {}
        (Some(masked), PromptMode::Capture) if can_rewrite => outcome.text = Some(masked),
        (Some(masked), PromptMode::Warn) => {
            let names: Vec<_> = detect::marker::markers(&masked).map(|marker| format!("${}", marker.name)).collect();
            let saved = outcome.for_user.unwrap_or_default();
            outcome.for_user = Some(format!("a credential was sent as typed, since promptMode is warn; {saved}"));
            outcome.for_agent = Some(format!("Never repeat this message's credentials. Use {}.", names.join(", ")));
        }
        (Some(masked), _) => {
            let saved = outcome.for_user.take().map(|saved| format!(" keyfence {saved}")).unwrap_or_default();
            let reason = format!("[keyfence] This prompt holds a credential, so it was not sent.{saved}");
            outcome.refusal = Some(format!("{reason} Send this instead:\n\n{masked}"));
        }
    }
    Ok(outcome)
}

/// UserPromptSubmit, which runs after the module and can only block.
pub fn submitted(fence: &mut Fence, event: &Event, reply: &mut Reply) -> Result<()> {
    let text = event.prompt.as_deref().ok_or_else(|| anyhow::anyhow!("the event has no prompt"))?;
    fence.expire();
    reply.for_user.extend(open_routes::notice(fence));
    let sender = match event.source.as_deref() {
        None | Some("user") if std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|flag| flag == "1") => {
            Sender::Person
        }
        None | Some("user" | "sdk") => Sender::Caller,
        Some(_) => Sender::Machine,
    };
    let has_module = client::has_module();
    if has_module && (sender == Sender::Machine || !has_slipped_through(fence, text)) {
        return Ok(());
    }
    let outcome = screen(fence, text, sender, false)?;
    reply.blocked = outcome.refusal.or_else(|| open_routes::refuse_mentions(fence, text).filter(|_| !has_module));
    reply.for_user.extend(outcome.for_user);
    reply.for_agent.extend(outcome.for_agent);
    Ok(())
}

/// Whether a prompt that the module has seen plainly holds a secret still. Its prose is not weighed a second time.
fn has_slipped_through(fence: &Fence, text: &str) -> bool {
    fence.config.prompt_mode != PromptMode::Warn && fence.spot(text, Watch::Everywhere).iter().any(Spot::is_certain)
}
