//! Judges one action.

use crate::exits::Guard;
use crate::{Action, Config, Judgement, World, flow};

/// Decides whether `action` may go ahead.
pub fn judge(action: &Action, world: &dyn World, config: &Config) -> Judgement {
    let mut guard = Guard::new(world, config);
    match *action {
        Action::Shell { dialect, command } => flow::follow(&mut guard, dialect, command),
        Action::Read { path } => guard.read_tool(path),
        Action::Search { path, pattern, glob, shows_lines } => guard.search_tool(path, pattern, glob, shows_lines),
        Action::Write { path, added, replaced } => guard.write_tool(path, added, replaced),
        Action::Call { tool, inputs } => guard.other_tool(tool, inputs),
    }
    guard.finish()
}
