//! Times a packaged plugin through each of its interfaces. `scripts/bench` gives it the plugin, the peers and the texts.

mod commands;
mod hooks;
mod meter;
mod scene;
mod session;

const PARTS: &[(&str, fn())] = &[
    ("hooks", hooks::events),
    ("output", hooks::output),
    ("module", session::module),
    ("client", session::client),
    ("commands", commands::each),
    ("scale", commands::at_scale),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    for (_, part) in PARTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name)) {
        part();
    }
}
