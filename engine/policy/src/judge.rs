//! Judges one action.

use crate::{Action, Config, Judgement, Use, Variable, Verdict, World, stores};

/// Decides whether `action` may go ahead.
pub fn judge(action: &Action, world: &dyn World, _config: &Config) -> Judgement {
    let mut judgement = Judgement::default();
    match action {
        Action::Read { path } if stores::find(path).is_some() => {
            let reason = format!("{} holds credentials.", path.display());
            judgement.verdict = Verdict::deny("reveal-file", reason, "`keyfence env show FILE` lists its names.");
        }
        Action::Shell { command, .. } => {
            let names = command.split('$').skip(1).filter_map(|rest| {
                rest.trim_start_matches('{').split(|c: char| c != '_' && !c.is_ascii_alphanumeric()).next()
            });
            let secret = names.filter(|name| matches!(world.variable(name), Variable::Secret(_)));
            judgement.uses = secret.map(|name| Use { name: name.to_owned(), exported: false }).collect();
        }
        _ => {}
    }
    judgement
}
