//! `keyfence secret`: the records of the vault.

mod view;

use super::listing::Listing;

#[derive(clap::Subcommand)]
pub enum Args {
    /// List the records, without their values
    List(Listing),
    /// Describe one record and its policy, without its values
    Show(view::Show),
}

pub fn run(args: Args) -> anyhow::Result<u8> {
    match args {
        Args::List(listing) => view::list(listing),
        Args::Show(args) => view::show(&args),
    }?;
    Ok(0)
}
