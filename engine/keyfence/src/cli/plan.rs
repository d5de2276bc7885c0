//! The options and closing words of a command that shows a plan unless it is told to apply it.

use std::io::{self, Write};

use super::listing::{Listing, printable};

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

    pub fn conclude(self, changes: usize, done: &str) -> io::Result<()> {
        match (changes, self.apply) {
            (0, _) => Ok(()),
            (_, true) => self.say(&format!("{done}.")),
            (_, false) => self.say("This is a plan. Run it again with --apply to carry it out."),
        }
    }

    /// Reports what could not be done, and gives the exit code.
    #[expect(dead_code)]
    pub fn exit(problems: &[String]) -> u8 {
        problems.iter().for_each(|problem| eprintln!("keyfence: {}", printable(problem)));
        if problems.is_empty() { 0 } else { 2 }
    }
}
