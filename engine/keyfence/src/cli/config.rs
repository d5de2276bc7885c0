//! `keyfence config`: the settings in effect.

use super::listing::Listing;
use crate::fence::{Caller, settings};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    let caller = Caller::command()?;
    let layers = settings::load(&caller.places, &caller.project);
    args.listing.print(&layers.settings(), "", ["KEY", "VALUE", "FROM"], |setting| {
        [setting.key.clone(), setting.value.to_string(), setting.source.clone()]
    })?;
    layers.problems.iter().for_each(|problem| eprintln!("keyfence: {problem}"));
    Ok(u8::from(!layers.problems.is_empty()))
}
