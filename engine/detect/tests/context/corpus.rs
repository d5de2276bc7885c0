//! The targets for recall, false alarms and names, on synthetic, model-labelled prompts and outputs.
//!
//! The readers were tuned on these cases, so they guard against regressions and say nothing about unseen text.

use detect::Source;
use serde::Deserialize;

use crate::masked;

const SEEDS: u64 = 2;
/// A value has leaked if this many of its characters in a row are left.
const WINDOW: usize = 8;

#[derive(Deserialize)]
struct Case {
    text: String,
    /// The variable that the prompt's secret should get.
    name: Option<String>,
}

/// How often something was tried, and the texts on which it went wrong.
#[derive(Default)]
struct Tally {
    tries: usize,
    faults: Vec<String>,
}

impl Tally {
    fn count(&mut self, is_right: bool, shown: &str) {
        self.tries += 1;
        self.faults.extend((!is_right).then(|| shown.to_owned()));
    }

    #[track_caller]
    fn assert_at_most(&self, percent: usize, what: &str) {
        assert!(self.faults.len() * 100 <= self.tries * percent, "{what} in {} tries: {:#?}", self.tries, self.faults);
    }
}

fn cases(lines: &str) -> impl Iterator<Item = Case> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap())
}

fn assert_targets(lines: &str, source: Source) {
    let [mut misses, mut alarms, mut names, mut words] = std::array::from_fn(|_| Tally::default());
    for (case, number) in cases(lines).zip(0..) {
        for seed in number * SEEDS..(number + 1) * SEEDS {
            let (filled, other) = (testkit::expand(&case.text, seed), testkit::expand(&case.text, !seed).text);
            let shown = masked(&filled.text, source);
            if filled.secrets().next().is_none() {
                alarms.count(shown == filled.text, &shown);
                continue;
            }
            for secret in filled.secrets() {
                let mut stretches = (WINDOW..=secret.len()).filter_map(|end| secret.get(end - WINDOW..end));
                let is_fixed = |stretch: &str| other.contains(&stretch[..5]) || other.contains(&stretch[3..]);
                misses.count(
                    !shown.contains(secret) && !stretches.any(|part| shown.contains(part) && !is_fixed(part)),
                    &shown,
                );
            }
            for word in case.text.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic)) {
                words.count(shown.contains(word), &shown);
            }
            case.name.iter().for_each(|name| names.count(shown.contains(&format!("⟨{name}⟩")), &shown));
        }
    }
    misses.assert_at_most(3, "missed secrets");
    alarms.assert_at_most(2, "false alarms");
    names.assert_at_most(2, "wrong names");
    words.assert_at_most(1, "lost words");
}

#[test]
fn the_prompts_meet_their_targets() {
    assert_targets(include_str!("corpus/prompts.jsonl"), Source::Prompt);
}

#[test]
fn the_outputs_meet_their_targets() {
    assert_targets(include_str!("corpus/outputs.jsonl"), Source::Output);
}

#[test]
fn no_marker_is_taken_for_a_secret() {
    for (lines, source) in
        [(include_str!("corpus/prompts.jsonl"), Source::Prompt), (include_str!("corpus/outputs.jsonl"), Source::Output)]
    {
        for (case, seed) in cases(lines).zip(0..) {
            let once = masked(&testkit::expand(&case.text, seed).text, source);
            assert_eq!(masked(&once, source), once);
        }
    }
}
