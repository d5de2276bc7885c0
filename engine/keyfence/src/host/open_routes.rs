//! The ways in that cannot be masked without the module, or under an organisation's policy.
//!
//! What can be refused on them is refused, and the user is told once about the rest.

use std::path::Path;

use policy::{Action, Invocation, Verdict};
use vault::{TextFile, Watch};

use super::client;
use crate::fence::Fence;
use crate::guard;

/// Noted once the module has been shown a row that the client adds by itself, which a policy would keep from it.
const SEATED: &str = "seated";

pub fn note_seated(fence: &Fence) {
    if !fence.session().read::<bool>(SEATED) {
        _ = fence.session().update(SEATED, |seated| *seated = true);
    }
}

/// Whether a module that is loaded is kept off the context that the client adds.
pub fn is_kept_off(fence: &Fence) -> bool {
    !is_seated(&fence.session())
}

pub fn is_seated(session: &vault::Session) -> bool {
    session.read(SEATED)
}

pub fn notice(fence: &Fence) -> Option<String> {
    let notice = if !client::has_module() {
        "its hooks module is not loaded (it needs Claude Code 2.1.287, and a policy that allows it). A prompt with a \
         secret is blocked instead of masked. These are not masked: MCP and PowerShell errors, `!` commands, CLAUDE.md, the opening \
         git log, reminders and a skill's shell output."
    } else if is_kept_off(fence) {
        "your organisation's policy keeps it from masking CLAUDE.md, the opening git log, reminders and a skill's shell \
         output. An @file that holds a secret is refused. An administrator can close these with `prependPlugins`."
    } else {
        return None;
    };
    fence.session().is_first("open routes").then(|| notice.into())
}

/// Why a file must not be attached to a prompt. `is_masked` says whether its text would be masked.
pub fn refuse_mention(fence: &Fence, path: &Path, is_masked: bool) -> Option<String> {
    let mut verdict = guard::judge(fence, &Action::Read { path }).verdict;
    if !is_masked {
        verdict.tighten(unless_clean(fence, path, "Name the file without the @, and the agent reads it masked."));
    }
    matches!(verdict, Verdict::Deny(_)).then(|| verdict.objection().map(ToString::to_string)).flatten()
}

/// The same, for each `@path` and `@"path"` of a prompt.
pub fn refuse_mentions(fence: &Fence, prompt: &str) -> Option<String> {
    let starts = prompt.match_indices('@').filter(|(at, _)| !prompt[..*at].ends_with(char::is_alphanumeric));
    let mentions = starts.filter_map(|(at, _)| match prompt[at + 1..].strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => prompt[at + 1..].split(char::is_whitespace).next(),
    });
    let names = mentions.filter_map(|mention| mention.split('#').next());
    let paths = names.flat_map(|name| [name, name.trim_end_matches(|end: char| end.is_ascii_punctuation())]);
    let mut files = paths.take(200).map(|path| fence.resolve(path)).filter(|path| path.is_file());
    files.find_map(|path| refuse_mention(fence, &path, false))
}

/// The verdict on a skill's shell command whose output would not be masked.
pub fn judge_skill_command(fence: &Fence, commands: &[Invocation]) -> Verdict {
    let mut verdict = Verdict::Pass;
    if !client::has_module() || is_kept_off(fence) {
        for operand in commands.iter().flat_map(|command| &command.args) {
            verdict.tighten(unless_clean(fence, &fence.resolve(operand), "Have the agent run the command itself."));
        }
    }
    verdict
}

fn unless_clean(fence: &Fence, path: &Path, instead: &str) -> Verdict {
    let holds_secret = |file: TextFile| !fence.spot(&file.text, Watch::Everywhere).is_empty();
    if fence.config.redact_output && TextFile::read(path).is_ok_and(holds_secret) {
        let reason = format!("{} holds a secret, which cannot be masked on this route.", fence.short(path));
        return Verdict::deny("unmasked-route", reason, instead);
    }
    Verdict::Pass
}
