//! Write-back: turns the markers in an edit into the values that the edited file already holds.
//!
//! A marker is resolved against the file, first by the text around it and then by its name, so it outlives an
//! expiry, a rename or a resume.

use std::collections::HashMap;
use std::ops::Range;

use crate::marker::{Named, markers, splice};
use crate::{Secret, is_distinctive};

/// How much of the text on each side of a marker is compared with the file.
const CONTEXT: usize = 200;

/// What the caller knows of a name that the file does not hold.
pub enum Elsewhere {
    Unknown,
    /// A secret that may be written to this file.
    Writable(Secret),
    Forbidden,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RestoreError {
    #[error("this edit would copy ⟨{0}⟩ into a file that does not hold it")]
    Spreads(String),
    #[error("this edit would put the text ⟨{0}⟩ where a secret stands, and the secret would be lost")]
    Overwrites(String),
    #[error("this edit has ⟨{0}⟩ where the file has another secret")]
    Misplaced(String),
    #[error("the text to replace also matches inside ⟨{0}⟩, and would change that secret")]
    Splits(String),
}

/// A file's present text and the secrets in it.
pub struct Original<'a> {
    pub text: &'a str,
    pub secrets: &'a [Named],
}

impl Original<'_> {
    /// Restores an edit that replaces `old` with `new`; with no `old`, `new` replaces the whole file.
    pub fn restore(
        &self,
        old: Option<&str>,
        new: &str,
        elsewhere: impl Fn(&str) -> Elsewhere,
    ) -> Result<(Option<String>, String), RestoreError> {
        let mut located = HashMap::new();
        // `old` quotes the file, so there the place decides, whatever the name means today.
        let old = old.map(|old| {
            let values = self.live_markers(old).filter_map(|marker| {
                let span = self.displaced(old, &marker).or_else(|| self.by_name(old, &marker));
                let span = span.or_else(|| self.by_place(old, &marker))?;
                located.insert(marker.name, span.clone());
                Some((marker.span, &self.text[span]))
            });
            splice(old, values)
        });

        if let Some(secret) = old.as_deref().and_then(|old| self.split_by(old)) {
            return Err(RestoreError::Splits(secret.name.clone()));
        }

        let mut values = Vec::new();
        let mut stray = None;
        for marker in self.live_markers(new) {
            let named = self.by_name(new, &marker);
            if old.is_none() && named.is_some() && self.displaced(new, &marker).is_some() {
                return Err(RestoreError::Misplaced(marker.name));
            }
            // A file may spell one value in several ways, which only its name tells apart.
            let quoted = located.get(&marker.name).filter(|span| !self.is_called(span, &marker.name));
            let held = quoted.cloned().or(named);
            let value = match held.ok_or_else(|| elsewhere(&marker.name)) {
                Ok(span) => Some(self.value(span)),
                Err(Elsewhere::Writable(value)) => Some(value),
                Err(Elsewhere::Forbidden) => return Err(RestoreError::Spreads(marker.name)),
                Err(Elsewhere::Unknown) if old.is_none() => self.by_place(new, &marker).map(|span| self.value(span)),
                Err(Elsewhere::Unknown) => None,
            };
            match value {
                Some(value) => values.push((marker.span, value)),
                None => stray = Some(marker.name),
            }
        }
        let new = splice(new, values.iter().map(|(span, value)| (span.clone(), value.expose())));

        let replaced = old.as_deref().unwrap_or(self.text);
        let mut held = self.secrets.iter().map(|secret| &self.text[secret.span.clone()]);
        match stray {
            Some(name) if held.any(|value| replaced.contains(value) && !new.contains(value)) => {
                Err(RestoreError::Overwrites(name))
            }
            _ => Ok((old, new)),
        }
    }

    fn value(&self, span: Range<usize>) -> Secret {
        Secret::new(&self.text[span])
    }

    fn is_called(&self, span: &Range<usize>, name: &str) -> bool {
        self.secrets.iter().any(|secret| secret.span == *span && secret.name == name)
    }

    /// The secret in the marker's place, where no secret of the marker's name stands on such a line. Names can change
    /// hands after an expiry.
    fn displaced(&self, edit: &str, marker: &Named) -> Option<Range<usize>> {
        let mut here = self.secrets.iter().filter(|secret| self.on_same_line(&secret.span, edit, marker)).peekable();
        let is_anothers = here.peek().is_some() && here.all(|secret| secret.name != marker.name);
        is_anothers.then(|| self.by_place(edit, marker)).flatten()
    }

    /// A secret of which `old` matches only a part. The model cannot see that it does.
    fn split_by(&self, old: &str) -> Option<&Named> {
        self.text.match_indices(old).filter(|_| !old.is_empty()).flat_map(|(at, _)| [at, at + old.len()]).find_map(
            |edge| {
                let secret = self.secrets.get(self.secrets.partition_point(|secret| secret.span.end <= edge))?;
                (secret.span.start < edge).then_some(secret)
            },
        )
    }

    /// The markers of an edit, but for those that are plain text of the file.
    fn live_markers(&self, edit: &str) -> impl Iterator<Item = Named> {
        markers(edit).filter(move |marker| {
            let is_text =
                |literal: Named| literal.name == marker.name && self.on_same_line(&literal.span, edit, marker);
            if self.secrets.iter().any(|secret| secret.name == marker.name) {
                !markers(self.text).any(is_text)
            } else {
                !self.text.contains(&edit[marker.span.clone()])
            }
        })
    }

    /// The secret of that name. A file may spell it in several ways, so the likest surroundings win.
    fn by_name(&self, edit: &str, marker: &Named) -> Option<Range<usize>> {
        let namesakes = self.secrets.iter().filter(|secret| secret.name == marker.name);
        namesakes.rev().map(|secret| secret.span.clone()).max_by_key(|span| self.likeness(span, edit, marker))
    }

    /// The value that stands where the marker does, on a line that is otherwise the same.
    fn by_place(&self, edit: &str, marker: &Named) -> Option<Range<usize>> {
        let secrets = self.secrets.iter().map(|secret| secret.span.clone());
        let mut places: Vec<_> = secrets.filter(|span| self.on_same_line(span, edit, marker)).collect();
        if places.is_empty() {
            places = self.forgotten_values(edit, marker);
        }
        let best = places.iter().max_by_key(|span| self.likeness(span, edit, marker))?;
        let is_rival = |span: &Range<usize>| {
            self.text[span.clone()] != self.text[best.clone()]
                && self.likeness(span, edit, marker) == self.likeness(best, edit, marker)
        };
        (!places.iter().any(is_rival)).then(|| best.clone())
    }

    /// Values that no rule finds and that are no longer remembered, between the marker's neighbours.
    fn forgotten_values(&self, edit: &str, marker: &Named) -> Vec<Range<usize>> {
        let (before, after) = line_around(edit, &marker.span);
        if before.is_empty() {
            return Vec::new();
        }
        let value_after = |(start, _): (usize, &str)| {
            let rest = self.text[start + before.len()..].lines().next()?;
            let value = rest[..if after.is_empty() { rest.len() } else { rest.find(after)? }].trim_end();
            let start = start + before.len() + value.len() - value.trim_start().len();
            let value = value.trim_start();
            (!value.contains(char::is_whitespace) && is_distinctive(value)).then_some(start..start + value.len())
        };
        self.text.match_indices(before).filter_map(value_after).collect()
    }

    fn on_same_line(&self, span: &Range<usize>, edit: &str, marker: &Named) -> bool {
        let (file_before, file_after) = line_around(self.text, span);
        let (before, after) = line_around(edit, &marker.span);
        let is_bare = before.is_empty() && after.is_empty();
        file_before.ends_with(before) && file_after.starts_with(after) && (!is_bare || file_before.is_empty())
    }

    /// How many bytes agree on the two sides of `span` and of the marker.
    fn likeness(&self, span: &Range<usize>, edit: &str, marker: &Named) -> usize {
        let agree = |(ours, theirs): &(u8, u8)| ours == theirs;
        let before = self.text[..span.start].bytes().rev().zip(edit[..marker.span.start].bytes().rev());
        let after = self.text[span.end..].bytes().zip(edit[marker.span.end..].bytes());
        before.take(CONTEXT).take_while(agree).count() + after.take(CONTEXT).take_while(agree).count()
    }
}

/// The text on each side of `span`, as far as the line's end or another marker, trimmed.
fn line_around<'a>(text: &'a str, span: &Range<usize>) -> (&'a str, &'a str) {
    let before = text[..span.start].rsplit(['\n', '⟩']).next().unwrap_or_default();
    let after = text[span.end..].split(['\n', '⟨']).next().unwrap_or_default();
    (before.trim(), after.trim())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::marker::mask;

    fn random(rng: &mut fastrand::Rng) -> String {
        (0..24).map(|_| rng.alphanumeric()).collect()
    }

    fn named(text: &str, pairs: &[(&str, &str)]) -> Vec<Named> {
        let span = |value: &str| text.find(value).map(|start| start..start + value.len()).unwrap();
        pairs.iter().map(|(name, value)| Named { span: span(value), name: (*name).into() }).collect()
    }

    fn write(text: &str, pairs: &[(&str, &str)], new: &str) -> Result<String, RestoreError> {
        let elsewhere = |name: &str| if name == "OTHER" { Elsewhere::Forbidden } else { Elsewhere::Unknown };
        Original { text, secrets: &named(text, pairs) }.restore(None, new, elsewhere).map(|(_, new)| new)
    }

    #[test]
    fn writing_a_masked_file_back_restores_it_whatever_the_names_are_now() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let (mut text, mut secrets) = (String::new(), Vec::new());
            for line in 0..rng.usize(1..8) {
                text += &format!("{}field{line} = \"", " ".repeat(rng.usize(..4)));
                let start = text.len();
                text += &random(&mut rng);
                secrets.push(Named { span: start..text.len(), name: format!("KEY_{}", rng.usize(..3)) });
                text += ["\"\n", "\",\r\n", "\" # é ⟨note, x⟩\n"][rng.usize(..3)];
            }
            let masked = mask(&text, &secrets);
            if rng.bool() {
                secrets.iter_mut().for_each(|secret| secret.name.push('X'));
            }
            let original = Original { text: &text, secrets: &secrets };
            assert_eq!(original.restore(None, &masked, |_| Elsewhere::Unknown).unwrap().1, text);
        }
    }

    #[test]
    fn an_edit_carries_a_renamed_value_to_its_new_place() {
        let value = random(&mut fastrand::Rng::with_seed(1));
        let text = format!("a = connect(\"{value}\")\n");
        let original = Original { text: &text, secrets: &named(&text, &[("NEW", &value)]) };
        let restored =
            original.restore(Some("connect(\"⟨OLD⟩\")"), "open(key='⟨OLD⟩')", |_| Elsewhere::Forbidden);
        assert_eq!(restored, Ok((Some(format!("connect(\"{value}\")")), format!("open(key='{value}')"))));
    }

    #[test]
    fn a_value_that_is_no_longer_known_is_kept() {
        let value = random(&mut fastrand::Rng::with_seed(2));
        let restored = write(&format!("x = 1\nrun(\"{value}\")\n"), &[], "x = 2\nrun(\"⟨GONE⟩\")\n");
        assert_eq!(restored, Ok(format!("x = 2\nrun(\"{value}\")\n")));
    }

    #[test]
    fn a_marker_neither_spreads_a_value_nor_replaces_one() {
        let value = random(&mut fastrand::Rng::with_seed(3));
        let (text, secrets) = (format!("key = {value}\n"), [("KEY", value.as_str())]);
        assert_eq!(write(&text, &secrets, "key = ⟨OTHER⟩\n"), Err(RestoreError::Spreads("OTHER".into())));
        assert_eq!(write(&text, &secrets, "token: ⟨MADE_UP⟩\n"), Err(RestoreError::Overwrites("MADE_UP".into())));
    }

    #[test]
    fn names_that_have_changed_hands_do_not_swap_two_secrets() {
        let mut rng = fastrand::Rng::with_seed(4);
        let (dev, prod) = (random(&mut rng), random(&mut rng));
        let (text, secrets) = (format!("dev: {dev}\nprod: {prod}\n"), [("KEY", dev.as_str()), ("KEY_2", &prod)]);
        assert_eq!(write(&text, &secrets, "dev: ⟨KEY_2⟩\nprod: ⟨KEY⟩\n"), Err(RestoreError::Misplaced("KEY_2".into())));
        let original = Original { text: &text, secrets: &named(&text, &secrets) };
        let edited = original.restore(Some("prod: ⟨KEY⟩"), "live: ⟨KEY⟩", |_| Elsewhere::Unknown);
        assert_eq!(edited, Ok((Some(format!("prod: {prod}")), format!("live: {prod}"))));
    }

    #[test]
    fn an_edit_cannot_reach_inside_a_secret() {
        let value = format!("live_{}", random(&mut fastrand::Rng::with_seed(5)));
        let text = format!("mode = live\nkey = {value}\n");
        let original = Original { text: &text, secrets: &named(&text, &[("KEY", &value)]) };
        assert_eq!(
            original.restore(Some("live"), "test", |_| Elsewhere::Unknown),
            Err(RestoreError::Splits("KEY".into()))
        );
        assert!(original.restore(Some("live\nkey = "), "test\nid = ", |_| Elsewhere::Unknown).is_ok());
    }

    #[test]
    fn text_that_only_looks_like_a_marker_stays() {
        assert_eq!(write("", &[], "the norm ⟨v⟩").unwrap(), "the norm ⟨v⟩");
        assert_eq!(write("shown as ⟨OTHER⟩\n", &[], "it is ⟨OTHER⟩\n").unwrap(), "it is ⟨OTHER⟩\n");
    }
}
