//! Makes up examples and counter-examples of a rule, and runs them.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use fastrand::Rng;
use matcher::{Kind, Step};

use super::Rule;
use crate::{Detector, Source};

/// How many values a check draws. A random value can look like words, so one of them may be missed.
const DRAWS: usize = 12;
/// Where a format that needs no label must be found. `{}` stands for the value.
const SETTINGS: [&str; 4] = ["{}", "see `{}`, please", "{\"value\":\"{}\"}", "a\n\t{} \r\nb"];
/// The same for a format that needs its service's name, for which `{label}` stands.
const LABELLED_SETTINGS: [&str; 3] = ["{env}={}\n", "{\"{label} key\": \"{}\"}", "The {label} token is {}."];

/// Why a rule failed its check. A message holds no value, since a user's pattern may be a real one.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RuleFault {
    #[error("it misses values drawn from its own pattern; they may look like words or placeholders")]
    Missed,
    #[error("its values are taken by the rule {0}")]
    Shadowed(String),
    #[error("it is marked public, yet its values are reported by the rule {0}")]
    Reported(String),
    #[error("it reports a placeholder, a value that was cut short, or one that needs a name and has none")]
    Loose,
    #[error("it misses example {0}")]
    Example(usize),
    #[error("it reports counter-example {0}")]
    CounterExample(usize),
}

/// A made-up credential in a text.
pub struct Example {
    pub text: String,
    /// What must be masked.
    pub secret: Range<usize>,
}

impl Example {
    fn within(self, setting: &str) -> Self {
        let (before, after) = setting.split_once("{}").unwrap_or_default();
        let secret = before.len() + self.secret.start..before.len() + self.secret.end;
        Self { text: format!("{before}{}{after}", self.text), secret }
    }
}

impl Rule<'_> {
    /// A random credential of this format, in a text where it should be found.
    pub fn example(self, rng: &mut Rng) -> Example {
        let bare = self.bare_example(rng);
        let settings = if self.needs_name() { &LABELLED_SETTINGS[..] } else { &SETTINGS[..] };
        bare.within(&self.fill(settings[rng.usize(..settings.len())]))
    }

    fn fill(self, setting: &str) -> String {
        let name = self.service().and_then(|service| service.names().next()).unwrap_or_default();
        setting.replace("{env}", self.env()).replace("{label}", &format!("{name} {}", self.detail()))
    }

    fn bare_example(self, rng: &mut Rng) -> Example {
        let whole = |text: String| Example { secret: 0..text.len(), text };
        match self.row.kind {
            Kind::Claims => whole(token_with_claims(self.detail(), rng)),
            Kind::Armor => armoured_key(self.detail(), rng),
            Kind::Pattern | Kind::Near => draw(self.any_form(rng), |step| step.generate(rng)),
        }
    }

    fn any_form(&self, rng: &mut Rng) -> &[Step] {
        &self.formats.steps[self.formats.forms[rng.usize(self.row.forms.range())].steps.range()]
    }

    /// Texts that resemble the format and hold no credential.
    fn counter_examples(self, rng: &mut Rng) -> Vec<String> {
        if self.row.forms.range().is_empty() {
            return Vec::new();
        }
        let steps = self.any_form(rng);
        let is_fixed = |step: Step| !step.secret || step.set.is_literal();
        if steps.iter().all(|&step| is_fixed(step)) {
            return Vec::new();
        }
        let placeholder = draw(steps, |step| match (*b"xX0").into_iter().find(|&byte| step.set.contains(byte)) {
            Some(filler) if !is_fixed(step) => char::from(filler).to_string().repeat(step.min.into()),
            _ => Step { max: step.min, ..step }.generate(rng),
        });
        let shortest = |step: Step| if is_fixed(step) { step.min } else { step.min / 8 };
        let cut = draw(steps, |step| Step { min: shortest(step), max: shortest(step), ..step }.generate(rng));
        let setting = self.fill(if self.needs_name() { LABELLED_SETTINGS[0] } else { SETTINGS[0] });
        let mut texts = vec![placeholder.within(&setting).text, cut.within(&setting).text];
        texts.extend(self.needs_name().then(|| self.bare_example(rng).within("id: {}").text));
        texts
    }
}

impl Detector {
    /// Runs the examples that a rule's format yields, and those that its author gave.
    pub fn check(&self, rule: Rule, seed: u64) -> Result<(), RuleFault> {
        let rng = &mut Rng::with_seed(seed);
        let mut faults = (0..DRAWS).filter_map(|_| self.check_example(rule, rule.example(rng)).err());
        if let Some(fault) = faults.nth(1) {
            return Err(fault);
        }
        let reports = |text: &str| self.scan(text, Source::Output).iter().any(|found| found.rule == rule.id());
        if rule.counter_examples(rng).iter().any(|text| reports(text)) {
            return Err(RuleFault::Loose);
        }
        let mut given = |patterns| -> Vec<bool> {
            let forms = rule.formats.text(patterns).lines().flat_map(matcher::compile);
            forms
                .map(|forms| reports(&draw(&forms[rng.usize(..forms.len())], |step| step.generate(rng)).text))
                .collect()
        };
        if let Some(index) = given(rule.row.examples).iter().position(|&found| !found) {
            return Err(RuleFault::Example(index + 1));
        }
        let reported = given(rule.row.counter_examples).iter().position(|&found| found);
        reported.map_or(Ok(()), |index| Err(RuleFault::CounterExample(index + 1)))
    }

    fn check_example(&self, rule: Rule, example: Example) -> Result<(), RuleFault> {
        if rule.is_public() {
            let labelled = example.text[example.secret].to_owned();
            let found = self.scan(&format!("API_KEY={labelled}\n"), Source::Output).pop();
            return found.map_or(Ok(()), |found| Err(RuleFault::Reported(found.rule)));
        }
        let end = example.secret.start + example.text[example.secret.clone()].trim_end_matches('.').len();
        let mut found = self.scan(&example.text, Source::Output).into_iter();
        let found = found.find(|found| found.span.start <= example.secret.start && end <= found.span.end);
        let found = found.ok_or(RuleFault::Missed)?;
        // Two formats of one service may overlap, and either names the value well.
        let service = rule.service().map(|service| service.name());
        let is_sibling = self.rule(&found.rule).is_some() && found.service.as_deref() == service;
        if found.rule == rule.id() || is_sibling { Ok(()) } else { Err(RuleFault::Shadowed(found.rule)) }
    }
}

fn draw(steps: &[Step], mut part: impl FnMut(Step) -> String) -> Example {
    let (mut text, mut secret) = (String::new(), None::<Range<usize>>);
    for &step in steps {
        let start = text.len();
        text.push_str(&part(step));
        if step.secret {
            secret = Some(secret.map_or(start, |secret| secret.start)..text.len());
        }
    }
    Example { text, secret: secret.unwrap_or_default() }
}

fn random_bytes(len: usize, rng: &mut Rng) -> Vec<u8> {
    (0..len).map(|_| rng.u8(..)).collect()
}

fn token_with_claims(pairs: &str, rng: &mut Rng) -> String {
    let pairs = pairs.split(' ').filter_map(|pair| pair.split_once('='));
    let mut claims: serde_json::Map<_, _> =
        pairs.map(|(name, text)| (name.into(), text.trim_matches('"').into())).collect();
    claims.insert("iat".into(), rng.u32(..).into());
    let parts =
        [br#"{"alg":"HS256"}"#.to_vec(), serde_json::Value::from(claims).to_string().into(), random_bytes(32, rng)];
    parts.map(|part| URL_SAFE_NO_PAD.encode(part)).join(".")
}

fn armoured_key(label: &str, rng: &mut Rng) -> Example {
    let body = [(); 4].map(|()| STANDARD.encode(random_bytes(48, rng))).join("\n");
    let (text, setting) = match label {
        "PuTTY" => (body, "Private-Lines: 4\n{}\nPrivate-MAC: 0"),
        _ => (format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----"), "{}"),
    };
    Example { secret: 0..text.len(), text }.within(setting)
}
