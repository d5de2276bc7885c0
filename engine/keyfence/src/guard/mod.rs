//! Gives the policy its facts about this machine, and acts on its judgement.

mod disk;
mod history;
mod package;
mod world;

use anyhow::Result;
use policy::{Action, Approval, Copied, Judgement, Verdict};
use vault::log::{Event, Line};

use crate::fence::Fence;
pub use world::Machine;

/// The session's note of the files and variables that secrets were copied to.
const COPIES: &str = "copies";

pub fn judge(fence: &Fence, action: &Action) -> Judgement {
    policy::judge(action, &Machine::new(fence), &fence.config)
}

pub fn log_verdict(fence: &Fence, tool: &str, verdict: &Verdict) {
    if let Some(objection) = verdict.objection() {
        let event = if matches!(verdict, Verdict::Deny(_)) { Event::Denied } else { Event::Asked };
        fence.log(Line { detail: tool.into(), ..Line::new(event, objection.rule, Vec::new()) });
    }
}

/// Notes what a call that may go ahead will copy, and what the user agrees to if it runs.
pub fn expect(fence: &Fence, call: &str, judgement: &Judgement) -> Result<()> {
    let session = fence.session();
    if !judgement.copies.is_empty() {
        session.update(COPIES, |copies: &mut Vec<Copied>| {
            copies.retain(|old| judgement.copies.iter().all(|new| new.place != old.place));
            copies.extend(judgement.copies.iter().cloned());
        })?;
    }
    if !judgement.approvals.is_empty() && matches!(judgement.verdict, Verdict::Ask(_)) {
        session.update(call, |approvals: &mut Vec<Approval>| approvals.clone_from(&judgement.approvals))?;
    }
    Ok(())
}

/// The call has run, so the user has said yes to what they were asked.
pub fn conclude(fence: &Fence, call: &str) -> Result<()> {
    fence.keep_approvals(&fence.session().take::<Vec<Approval>>(call))
}
