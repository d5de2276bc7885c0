//! `keyfence log`: what was saved, masked, used and stopped.

use jiff::tz::TimeZone;
use vault::{Places, log};

use super::listing::Listing;

#[derive(clap::Args)]
pub struct Args {
    /// Show only the newest lines [default: 50 in a table, all in JSON]
    #[arg(long, short = 'n', value_name = "COUNT")]
    last: Option<usize>,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    let lines = log::read(&Places::from_environment()?);
    let count = args.last.unwrap_or(if args.listing.json { usize::MAX } else { 50 });
    let (lines, zone) = (&lines[lines.len().saturating_sub(count)..], TimeZone::system());
    args.listing.print(lines, "Nothing has happened yet.", ["TIME", "EVENT", "RULE", "NAMES", "DETAIL"], |line| {
        let time = zone.to_datetime(line.time).strftime("%F %T").to_string();
        [time, format!("{:?}", line.event).to_lowercase(), line.rule.clone(), line.names.join(" "), line.detail.clone()]
    })?;
    Ok(0)
}
