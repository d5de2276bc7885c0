//! `keyfence config`: the settings in effect.

use policy::config::Layers;

use super::listing::Listing;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    let layers = Layers::default();
    args.listing.print(&layers.settings(), "", ["KEY", "VALUE", "FROM"], |setting| {
        [setting.key.clone(), setting.value.to_string(), setting.source.clone()]
    })?;
    Ok(0)
}
