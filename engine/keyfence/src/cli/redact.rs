//! `keyfence redact`: stdin to stdout, masked.

use std::io::{self, Read, Write};

use anyhow::ensure;
use detect::Stream;
use vault::{Effort, TextFile};

use crate::fence::{Caller, Fence, Masker};
use crate::streaming;

#[derive(clap::Args)]
pub struct Args {
    /// Read the text as a person's message, not as a tool's output
    #[arg(long)]
    prompt: bool,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    let fence = Fence::open(Caller::command()?, Effort::ReadOnly)?;
    let (mut input, mut output) = (streaming::decoded(io::stdin().lock()), io::stdout().lock());
    if args.prompt {
        let mut bytes = Vec::new();
        input.by_ref().take(TextFile::LIMIT + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= TextFile::LIMIT, "a prompt is at most {} MiB", TextFile::LIMIT >> 20);
        let text = String::from_utf8_lossy(&bytes);
        output.write_all(fence.preview(&text).as_deref().unwrap_or(&text).as_bytes())?;
    } else {
        let mut masker = Masker::new(&fence);
        streaming::mask(input, output, Stream::by_line(), |text| masker.find(text))?;
    }
    Ok(0)
}
