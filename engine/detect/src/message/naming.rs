//! Finds out, from the words around a value, whose it is: its variable, service, account and environment.

use std::ops::Range;

use super::grammar::{self, Bond, Lead};
use super::tokens::Word;
use crate::context::label::variable_name;
use crate::context::shape::Shape;
use crate::context::words::{self, Class};
use crate::context::{Url, is_email};
use crate::{Role, Service};

/// A value's place in a message.
pub struct Place<'w> {
    pub text: &'w str,
    pub words: &'w [Word<'w>],
    /// The word that holds the value.
    pub at: usize,
    /// The words of its paragraph that are nearer to it than to another service's values.
    pub own: Range<usize>,
    pub lead: Lead,
    pub bond: Option<Bond>,
}

/// A service that the rules or the word lists know, by its name or by a name of two words that ends at `at`.
pub fn known_service(words: &[Word], at: usize) -> Option<&'static str> {
    let word = &words[at];
    if !matches!(word.shape, Shape::Word | Shape::Identifier | Shape::Placeholder | Shape::Chosen)
        || word.text.contains('.')
    {
        return None;
    }
    let name = word.text.trim_end_matches("'s");
    let of_two = || crate::service(&[words[at.checked_sub(1)?].text, name].concat()).filter(|_| word.gap.is_plain());
    let of_one = || crate::service(name).filter(|_| !word.is(Class::GLUE | Class::LINK | Class::OF | Class::LABEL));
    of_two().or_else(of_one).map(Service::name).or_else(|| words::meaning(&[name], Class::SERVICE))
}

/// The service that a host belongs to: a provider, a known product, or the domain's owner.
pub fn service_of_host(host: &str) -> Option<String> {
    if let Some(provider) = crate::service(host).filter(|_| host.contains('.')) {
        return Some(provider.name().into());
    }
    let labels = host.rsplit_once('.').map_or(host, |(labels, _)| labels).rsplit('.');
    let mut telling =
        labels.filter(|label| label.starts_with(char::is_alphabetic) && !Class::of(label).is(Class::PLAIN_HOST));
    let product = telling
        .clone()
        .find_map(|label| words::meaning(&[label], Class::SERVICE).filter(|_| !Class::of(label).is(Class::EVERYDAY)));
    product.or_else(|| telling.next()).map(slug)
}

/// A name as a part of an alias.
pub fn slug(name: &str) -> String {
    let parts = name.split(|character: char| !character.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

impl<'w> Place<'w> {
    /// The variable that the user gave the value: `NAME=X`, "set NAME to X", "save X as NAME".
    pub fn variable(&self, role: Role) -> Option<String> {
        let is_name = |word: &Word, is_assigned: bool| {
            let is_specific = words::split(word.text)
                .any(|part| !Class::of(part).is(Class::LABEL | Class::QUALIFIER | Class::SCHEME) && part.len() > 1);
            let is_plain = word.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
            if word.is_variable() {
                word.text.contains('_') || (word.text.len() > 3 && is_assigned) || (is_specific && word.label.is_some())
            } else {
                is_plain
                    && is_specific
                    && word.label.is_some()
                    && (is_assigned || word.text.contains('_'))
                    && !word.text.starts_with("self.")
            }
        };
        let before = self.lead.head.map(|head| &self.words[head]).filter(|head| {
            let between = self.text.get(head.span.end..self.words[self.at].span.start).unwrap_or_default();
            is_name(head, between.contains('=')) && (self.lead.is_linked || head.label.is_some())
        });
        let bonded =
            || self.bond.map(|bond| &self.words[bond.at]).filter(|word| word.is_variable() && is_name(word, false));
        let after = || {
            let next = (self.at + 2..self.own.end.min(self.at + 9))
                .take_while(|&next| self.words[next].gap.lines == 0)
                .find(|&next| self.words[next].is_variable() && self.words[next].text.contains('_'))?;
            let is_target = self.words[next - 1].is(Class::AS | Class::LINK | Class::OF)
                && !self.words.get(next + 1).is_some_and(|word| word.gap.link);
            (is_target && self.words[next].label.is_some()).then(|| &self.words[next])
        };
        before
            .or_else(bonded)
            .or_else(after)
            .map(|word| variable_name(word.text, role))
            .filter(|name| !is_shell_own(name))
    }

    /// A known service that the message ties to the value.
    pub fn known_service(&self) -> Option<&'static str> {
        let centre = self.bond.map_or(self.at, |bond| bond.at);
        let is_close = |at: usize| {
            let is_tied = self.words[at.saturating_sub(2)..at]
                .iter()
                .any(|word| word.is(Class::OF | Class::ACCESS) || word.text == "into");
            // "the linear API key", but not "make a token".
            let is_attribute = at < centre
                && centre - at <= 3
                && self.words[at + 1..=centre]
                    .iter()
                    .all(|word| word.gap.is_plain() && word.is(Class::QUALIFIER | Class::LABEL | Class::ENVIRONMENT));
            is_attribute
                || Some(at) == self.lead.head
                || is_tied
                || self.heading().is_some_and(|heading| heading.contains(&at))
        };
        let named =
            |at: usize| known_service(self.words, at).filter(|_| is_close(at) || !self.words[at].is(Class::EVERYDAY));
        // After the value, only "X for datadog" and "X is the datadog key" say whose it is.
        let end = match self.bond {
            Some(bond) if bond.at > self.at => bond.at + 4,
            _ if self
                .words
                .get(self.at + 1)
                .is_some_and(|next| next.is(Class::OF) || next.gap.open || next.gap.link && next.gap.lines == 0) =>
            {
                self.at + 4
            }
            _ => self.at,
        };
        let after = (self.at + 1..end.min(self.own.end)).take_while(|&at| !self.words[at].gap.ends_clause());
        let is_account = |at: usize| {
            at > 0
                && self.words[at - 1].is(Class::LOGIN)
                && !self.words[at - 1].is(Class::ACCESS)
                && self.words[at].gap.lines == 0
        };
        let mut before =
            (self.own.start..self.at).rev().filter(|&at| !is_account(at)).filter_map(|at| Some((at, named(at)?)));
        let (first, is_only) = match before.next() {
            Some((at, name)) => (Some((at, name)), before.all(|(_, other)| other == name)),
            None => (None, false),
        };
        let close = first.filter(|&(at, _)| is_close(at)).map(|(_, name)| name);
        close.or_else(|| after.into_iter().find_map(named)).or(first.filter(|_| is_only).map(|(_, name)| name))
    }

    /// A name that the message's structure gives: a heading, `name -> X`, "the Shipfast API".
    pub fn written_service(&self) -> Option<String> {
        let is_name = |word: &Word| {
            let is_listed = word.class != Class::NONE && !word.is(Class::SERVICE);
            !is_listed
                && word.label.is_none()
                && word.text.len() >= 3
                && word.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
                && matches!(word.shape, Shape::Word | Shape::Identifier)
        };
        let words = self.words;
        let centre = self.bond.map_or(self.at, |bond| bond.at.min(self.at));
        let in_sentence = (self.own.start..self.at).rev().find(|&at| {
            let (word, next) = (&words[at], &words[at + 1]);
            let is_capitalised = word.text.starts_with(char::is_uppercase) && !word.gap.ends_sentence();
            let follows_of = at > 0 && words[at - 1].is(Class::OF | Class::GLUE);
            let before_noun = next.is(Class::SERVICE_NOUN)
                && next.gap.is_plain()
                && (follows_of || word.gap.lines > 0 || is_capitalised);
            let is_row = word.gap.lines > 0
                && self.words[self.at].gap.link
                && (at + 1 == self.at || (at + 1 == centre && centre + 1 == self.at && next.gap.is_plain()));
            is_name(word)
                && (before_noun || is_row || (is_capitalised && (at + 1 == centre || follows_of && at + 5 >= centre)))
        });
        let in_heading = || {
            let heading = self.heading()?;
            let mut names = heading.clone().filter(|&at| is_name(&words[at]));
            let is_title = heading.clone().all(|at| {
                !words[at].is(Class::LINK | Class::MEANS | Class::COMMON)
                    || words[at].is(Class::OF | Class::LABEL | Class::ACCESS | Class::SERVICE_NOUN)
            });
            names.next().filter(|_| is_title && (names.next().is_none() || heading.len() == 2))
        };
        in_sentence.or_else(in_heading).map(|at| slug(words[at].text))
    }

    /// The first line of the value's block, if it is short enough to be a title.
    fn heading(&self) -> Option<Range<usize>> {
        let start = self.own.start;
        let end = (start + 1..=self.at.min(start + 4)).find(|&at| self.words[at].gap.lines > 0)?;
        let is_row = self.words[start + 1..end].iter().any(|word| word.gap.link);
        (self.words[start].gap.lines > 0 && !is_row).then_some(start..end)
    }

    /// The nearest link or host of the value's block. A link in a sentence after the value is what to do with it.
    pub fn link(&self) -> Option<(Option<Range<usize>>, &'w str)> {
        let link = |at: usize| {
            let word = &self.words[at];
            if let Some(separator) = word.text.find("://") {
                let url = Url::around(self.text, word.span.start + separator);
                return Some(((at != self.at && url.password.is_none()).then_some(url.span), url.host))
                    .filter(|_| !url.host.is_empty());
            }
            let host = word.text.rsplit('@').next()?.split(['/', ':']).next()?;
            let is_host = host.rsplit_once('.').is_some_and(|(_, top)| Class::of(top).is(Class::DOMAIN));
            let is_login = word.text.contains('@') && !(at > 0 && self.words[at - 1].text == "ssh");
            (is_host && !is_login).then_some((None, host))
        };
        let is_row =
            |at: usize| self.words[at].gap.link || self.words[at].gap.lines > 0 || self.words[at - 1].is(Class::OF);
        let is_command = self.words[self.own.start..self.at].iter().any(|word| word.text == "curl");
        (self.own.start..=self.at)
            .rev()
            .find_map(link)
            .or_else(|| (self.at + 1..self.own.end).filter(|&at| is_command || is_row(at)).find_map(link))
    }

    /// The word that names the account.
    pub fn login(&self) -> Option<&'w Word<'w>> {
        let words = self.words;
        let is_login = |at: usize| {
            let word = &words[at];
            if word.label.is_some() || word.shape.is_opaque() || word.text.contains("://") || !word.text.is_ascii() {
                return false;
            }
            let lead = Lead::of(words, at);
            let is_free = !word.is(Class::GLUE
                | Class::LINK
                | Class::OF
                | Class::MEANS
                | Class::AND
                | Class::LOGIN
                | Class::COMMON
                | Class::ACCESS)
                || (word.gap.link && word.gap.lines == 0);
            let after_noun = lead.head.is_some_and(|head| {
                let is_of = |owner: usize| {
                    words[owner].is(Class::LOGIN)
                        && owner + 2 <= head
                        && words[owner + 1].is(Class::OF)
                        && lead.is_linked
                };
                let is_direct = words[head].is(Class::LOGIN)
                    && (lead.is_linked || head + 1 == at && word.gap.is_plain() || lead.is_offered)
                    && !lead.refers_back;
                (is_direct && (word.gap.lines == 0 || word.gap.link)) || (head.saturating_sub(3)..head).any(is_of)
            });
            let after_as = at > 0 && words[at - 1].is(Class::AS) && grammar::speaks_of_access(words, at);
            is_email(word.text) || (is_free && (after_noun || after_as))
        };
        let is_usual = |at: usize| {
            words[at].is(Class::ACCOUNT)
                && !words[at].is(Class::SERVICE | Class::IDENTIFIER)
                && at.abs_diff(self.at) <= 8
        };
        let around = || (self.own.start..self.at).rev().chain(self.at + 1..self.own.end);
        let paired = grammar::paired_account(words, self.at)
            .map(|(account, _)| account)
            .filter(|_| self.bond.is_none_or(|bond| !bond.is_tight));
        paired
            .or_else(|| around().find(|&at| is_login(at)))
            .or_else(|| around().find(|&at| is_usual(at)))
            .map(|at| &words[at])
    }

    pub fn environment(&self) -> Option<&'static str> {
        let after = (self.at + 1..self.own.end.min(self.at + 5)).take_while(|&at| !self.words[at].gap.ends_clause());
        (self.own.start..self.at)
            .rev()
            .chain(after)
            .find_map(|at| words::meaning(&[self.words[at].text], Class::ENVIRONMENT))
    }

    /// The label's own words, if they say more than "key" or "token" does: `CLIENT_SECRET`, `API_KEY`.
    pub fn kind(&self) -> Option<String> {
        let bond = self.bond.filter(|bond| bond.label.role == Role::Token)?;
        let word = &self.words[bond.at];
        let qualifier = bond.at.checked_sub(1).map(|at| &self.words[at]).filter(|before| {
            before.is(Class::QUALIFIER)
                && !before.is(Class::ENVIRONMENT)
                && word.gap.is_plain()
                && before.text.is_ascii()
        });
        let mut parts: Vec<_> = qualifier.map(|word| word.text).into_iter().chain(words::split(word.text)).collect();
        let last = Class::of(parts.pop()?);
        parts.retain(|part| Class::of(part).is(Class::QUALIFIER));
        let noun = match () {
            () if last.is(Class::KEY) && parts.is_empty() => "API_KEY",
            () if last.is(Class::KEY) => "KEY",
            () if last.is(Class::SECRET) && word.text.to_ascii_lowercase().ends_with("apikey") => "API_KEY",
            () if last.is(Class::SECRET) => "SECRET",
            () => "TOKEN",
        };
        parts.push(noun);
        Some(parts.join("_").to_uppercase())
    }
}

/// A credential under one of these names would break the shell that it is given to.
fn is_shell_own(name: &str) -> bool {
    ["PATH", "HOME", "USER", "SHELL", "PASS"].contains(&name)
}
