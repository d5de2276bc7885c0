//! How fast a text is scanned: `cargo bench -p detect -- FILE…`.
//!
//! With no file, it times each rule's keyword repeated without end, at two sizes, to show any that is not linear.

use std::hint::black_box;
use std::time::Instant;

use detect::{Detector, Source};

/// Texts are timed in parts that are short enough to get through undisturbed on a busy machine.
const PART: usize = 128 << 10;

/// Megabytes a second, from each part's best round.
fn speed(text: &str, rounds: usize) -> f64 {
    let time = |part: &str| {
        let start = Instant::now();
        black_box(Detector::default().scan(black_box(part), Source::Output));
        start.elapsed().as_secs_f64()
    };
    let parts: Vec<_> = text.as_bytes().chunks(PART).map(String::from_utf8_lossy).collect();
    // A round goes through all parts, or the processor would learn one part's branches by heart.
    let mut best = vec![f64::MAX; parts.len()];
    for _ in 0..rounds {
        best.iter_mut().zip(&parts).for_each(|(best, part)| *best = best.min(time(part)));
    }
    let seconds: f64 = best.iter().sum();
    text.len() as f64 / 1e6 / seconds
}

fn main() -> std::io::Result<()> {
    let files: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    for file in &files {
        println!("{:6.0} MB/s  {file}", speed(&String::from_utf8_lossy(&std::fs::read(file)?), 15));
    }
    if files.is_empty() {
        let (detector, rng, mut rows) = (Detector::default(), &mut fastrand::Rng::with_seed(1), Vec::new());
        for rule in detector.rules() {
            let text = rule.example(rng).text;
            for len in [4, 14, 32, text.len() - 1, text.len()] {
                let part = &text[..len.min(text.len())];
                let [small, large] = [8_000, 128_000].map(|size| speed(&part.repeat(size / part.len() + 1), 3));
                rows.push((large, small, rule.id(), part.len()));
            }
        }
        rows.sort_by(|left, right| (left.0 / left.1).total_cmp(&(right.0 / right.1)));
        let slowest = rows.iter().min_by(|left, right| left.0.total_cmp(&right.0));
        for (large, small, id, len) in rows.iter().take(12).chain(slowest) {
            println!("{large:6.1} MB/s on 128 KB, {small:6.1} on 8 KB: the first {len} bytes of an example of {id}");
        }
    }
    Ok(())
}
