//! Made-up values that are well formed and work nowhere, and the templates that call for them.

mod transform;

use std::cell::RefCell;
use std::sync::LazyLock;

use fastrand::Rng;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

/// A row of `kinds.txt`.
#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    /// The variable that the provider's SDK reads.
    pub variable: Option<&'static str>,
    pattern: Hir,
}

impl Kind {
    pub fn is_secret(&self) -> bool {
        !self.name.starts_with('~')
    }

    pub fn generate(&self, rng: &mut Rng) -> String {
        String::from_utf8(draw(&self.pattern, rng)).expect("a pattern yields text")
    }

    fn parse(row: &'static str) -> Kind {
        let (name, rest) = row.split_once(' ').expect("a row has a variable");
        let (variable, pattern) = rest.trim_start().split_once(' ').expect("a row has a pattern");
        let mut parser = ParserBuilder::new().unicode(false).utf8(false).dot_matches_new_line(true).build();
        let pattern = parser.parse(pattern.trim_start()).unwrap_or_else(|error| panic!("{name}: {error}"));
        Kind { name, variable: (variable != "-").then_some(variable), pattern }
    }
}

pub fn kinds() -> &'static [Kind] {
    static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
        let rows = include_str!("../../kinds.txt").lines();
        rows.filter(|row| !row.is_empty() && !row.starts_with('#')).map(Kind::parse).collect()
    });
    &KINDS
}

thread_local! {
    /// Seeded by the test's name, so that a test which passes once does not fail later on an unlucky value.
    static DRAWS: RefCell<Rng> = RefCell::new(match std::thread::current().name() {
        Some(test) => Rng::with_seed(crc32fast::hash(test.as_bytes()).into()),
        None => Rng::new(),
    });
}

/// A value of this kind, another with each call: `fake("github")`, `fake("~sha")`.
pub fn fake(kind: &str) -> String {
    DRAWS.with_borrow_mut(|rng| named(kind).generate(rng))
}

/// A template with its slots filled.
#[derive(Debug)]
pub struct Expansion {
    pub text: String,
    /// In order of appearance.
    pub values: Vec<Filled>,
}

/// One slot of a template.
#[derive(Debug)]
pub struct Filled {
    /// The slot without its braces, such as `github#2|base64`.
    pub slot: String,
    pub kind: &'static Kind,
    /// The value as it stands in the text, after its transforms.
    pub value: String,
}

impl Expansion {
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.values.iter().filter(|filled| filled.kind.is_secret()).map(|filled| filled.value.as_str())
    }
}

/// Fills in `{{github}}`, `{{github#2}}` (another of the kind), `{{~sha}}` (not secret) and `{{pw_strong|base64}}`.
///
/// A kind, its number and the seed fix the value. Other double braces, such as `${{ secrets.X }}`, stay as they are.
pub fn expand(template: &str, seed: u64) -> Expansion {
    let mut expansion = Expansion { text: String::new(), values: Vec::new() };
    let mut rest = template;
    while let Some(start) = rest.find("{{") {
        match rest[start + 2..].split_once("}}").filter(|(slot, _)| is_slot(slot)) {
            Some((slot, after)) => {
                let filled = fill(slot, seed);
                expansion.text.extend([&rest[..start], &filled.value]);
                expansion.values.push(filled);
                rest = after;
            }
            None => {
                expansion.text.push_str(&rest[..=start]);
                rest = &rest[start + 1..];
            }
        }
    }
    expansion.text.push_str(rest);
    expansion
}

fn is_slot(slot: &str) -> bool {
    let kind = kind_of(slot).trim_start_matches('~');
    kind.starts_with(|c: char| c.is_ascii_lowercase())
        && kind.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}

fn kind_of(slot: &str) -> &str {
    slot.split(['#', '|']).next().unwrap_or(slot)
}

fn fill(slot: &str, seed: u64) -> Filled {
    let kind = named(kind_of(slot));
    let mut steps = slot.split('|');
    let identity = crc32fast::hash(steps.next().unwrap_or(slot).as_bytes());
    let mut rng = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ u64::from(identity));
    let value = steps.fold(kind.generate(&mut rng).into_bytes(), |value, step| transform::apply(step, &value));
    Filled { slot: slot.to_owned(), kind, value: String::from_utf8(value).expect("a slot yields text") }
}

fn named(name: &str) -> &'static Kind {
    kinds().iter().find(|kind| kind.name == name).unwrap_or_else(|| panic!("kinds.txt has no kind {name}"))
}

fn draw(pattern: &Hir, rng: &mut Rng) -> Vec<u8> {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => Vec::new(),
        HirKind::Literal(literal) => literal.0.to_vec(),
        HirKind::Class(class) => {
            let class = match class {
                Class::Bytes(class) => class.clone(),
                Class::Unicode(class) => class.to_byte_class().expect("a class is ASCII"),
            };
            let bytes: Vec<u8> = class.iter().flat_map(|range| range.start()..=range.end()).collect();
            rng.choice(bytes).into_iter().collect()
        }
        HirKind::Repetition(repetition) => {
            let times = rng.u32(repetition.min..=repetition.max.expect("a repetition is bounded"));
            (0..times).flat_map(|_| draw(&repetition.sub, rng)).collect()
        }
        HirKind::Capture(group) => {
            let drawn = draw(&group.sub, rng);
            match group.name.as_deref().and_then(|name| name.split('_').next()) {
                Some(step) => transform::apply(step, &drawn),
                None => drawn,
            }
        }
        HirKind::Concat(parts) => parts.iter().flat_map(|part| draw(part, rng)).collect(),
        HirKind::Alternation(branches) => draw(&branches[rng.usize(..branches.len())], rng),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_yields_text_that_differs_from_draw_to_draw() {
        let mut rng = Rng::with_seed(1);
        for kind in kinds() {
            assert_ne!(kind.generate(&mut rng), kind.generate(&mut rng), "{}", kind.name);
        }
    }

    #[test]
    fn a_slot_keeps_its_value_under_one_seed_and_its_number_changes_it() {
        let expansion = expand("{{github}} {{github|hex}} {{github#2}} {{~sha}}", 7);
        let [first, encoded, second] = expansion.secrets().collect::<Vec<_>>()[..] else { panic!("three secrets") };
        assert_eq!(encoded, hex::encode(first));
        assert_ne!(first, second);
        assert_eq!(expand("{{github}}", 7).text, first);
        assert_ne!(expand("{{github}}", 8).text, first);
    }

    #[test]
    fn other_double_braces_stay() {
        let expansion = expand("${{ secrets.X }} {{.Config}} {{{hex32}}} {{", 0);
        assert_eq!(
            expansion.text,
            format!("${{{{ secrets.X }}}} {{{{.Config}}}} {{{}}} {{{{", expansion.values[0].value)
        );
    }
}
