//! The options and closing words of a command that shows a plan unless it is told to apply it.

use std::io::{self, Write};

use vault::Places;

use super::listing::{Listing, printable};
use crate::upkeep::install::Step;

#[derive(clap::Args, Clone, Copy)]
pub struct Plan {
    /// Make the changes, instead of showing them
    #[arg(long)]
    pub apply: bool,
    #[command(flatten)]
    pub listing: Listing,
}

impl Plan {
    /// Tells a person something. Beside JSON it goes to the standard error.
    pub fn say(self, line: &str) -> io::Result<()> {
        match self.listing.json {
            true => writeln!(io::stderr(), "{}", printable(line)),
            false => writeln!(io::stdout(), "{}", printable(line)),
        }
    }

    /// Lists the steps, and takes each if the plan is to be applied.
    pub fn take(self, places: &Places, steps: &[Step]) -> anyhow::Result<()> {
        for step in steps {
            if self.apply {
                step.take(places)?;
            }
            if !self.listing.json {
                self.say(&format!("  {step}"))?;
            }
        }
        let rows = steps.iter().map(|step| serde_json::json!({"step": step.to_string()}));
        Ok(if self.listing.json { writeln!(io::stdout(), "{:#}", serde_json::Value::from_iter(rows)) } else { Ok(()) }?)
    }

    pub fn conclude(self, changes: usize, done: &str) -> io::Result<()> {
        match (changes, self.apply) {
            (0, _) => Ok(()),
            (_, true) => self.say(&format!("{done}.")),
            (_, false) => self.say("This is a plan. Run it again with --apply to carry it out."),
        }
    }
}

/// Reports what could not be done, and returns whether there is any such thing.
pub fn report(problems: &[String]) -> bool {
    problems.iter().for_each(|problem| eprintln!("keyfence: {}", printable(problem)));
    !problems.is_empty()
}
