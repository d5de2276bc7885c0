//! Rule files, compiled into flat tables.

use std::borrow::Cow;
use std::ops::Range;

use crate::pattern::{self, Anchor};
use crate::rule_file::{self, Confidence, Rule, RuleError, Service};
use crate::{Case, Step};

/// A stretch of one of the arrays of [`Formats`].
#[derive(Clone, Copy, Debug)]
pub struct Slice(pub u32, pub u32);

impl Slice {
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

/// How a rule recognises its credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// By its form alone.
    Pattern,
    /// By its form, after its service's name. The detail is a word that its label must hold.
    Near,
    /// As a JSON Web Token. The detail is the `claim=text` pairs that it must hold.
    Claims,
    /// As a private key. The detail is the label of its first line.
    Armor,
}

#[derive(Clone, Debug)]
pub struct ServiceRow {
    pub name: Slice,
    /// Separated by spaces, as the hosts are.
    pub names: Slice,
    pub hosts: Slice,
    pub revoke: Slice,
    pub rules: Slice,
}

#[derive(Clone, Debug)]
pub struct RuleRow {
    pub id: Slice,
    pub env: Slice,
    pub pattern: Slice,
    pub detail: Slice,
    /// One pattern on each line, as the counter-examples are.
    pub examples: Slice,
    pub counter_examples: Slice,
    pub forms: Slice,
    pub service: u32,
    pub kind: Kind,
    pub certain: bool,
    pub public: bool,
    pub wraps: bool,
}

/// One way through a rule's pattern.
#[derive(Clone, Debug)]
pub struct Form {
    pub rule: u32,
    pub steps: Slice,
    /// The step at which its keyword stands.
    pub anchor: u32,
    /// How many visible characters, at least, stand in a row from its keyword on.
    pub unbroken: u8,
}

/// Any number of rule files. The fields are public only so that [`Formats::to_rust`] can name them.
#[derive(Clone, Debug, Default)]
pub struct Formats {
    pub text: Cow<'static, str>,
    pub services: Cow<'static, [ServiceRow]>,
    pub rules: Cow<'static, [RuleRow]>,
    pub forms: Cow<'static, [Form]>,
    pub steps: Cow<'static, [Step]>,
}

impl Formats {
    /// Adds a rule file. Returns the keywords to look for, each with the index of its form.
    pub fn add(&mut self, file: &str) -> Result<Vec<(Vec<u8>, Case, u32)>, RuleError> {
        let mut keywords = Vec::new();
        for (name, Service { hosts, revoke, names, rules }) in rule_file::parse(file)? {
            let name = name.to_lowercase();
            let names = names.unwrap_or_else(|| vec![name.clone()]);
            let first_rule = self.rules.len() as u32;
            for (id, rule) in rules {
                let rule = rule.try_into().map_err(|error: toml::de::Error| RuleError::rule(&id, error.message()))?;
                self.add_rule(&id, &rule, &names, &mut keywords).map_err(|message| RuleError::rule(&id, message))?;
            }
            let row = ServiceRow {
                name: self.store(&name),
                names: self.store(&names.join(" ")),
                hosts: self.store(&hosts.join(" ").to_lowercase()),
                revoke: self.store(&revoke),
                rules: Slice(first_rule, self.rules.len() as u32),
            };
            self.services.to_mut().push(row);
        }
        Ok(keywords)
    }

    fn add_rule(
        &mut self,
        id: &str,
        rule: &Rule,
        names: &[String],
        keywords: &mut Vec<(Vec<u8>, Case, u32)>,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let (kind, source, detail) = match (&rule.pattern, &rule.near, &rule.claims, &rule.armor) {
            (Some(pattern), None, None, None) => (Kind::Pattern, pattern.as_str(), String::new()),
            (None, Some(pattern), None, None) => (Kind::Near, pattern.as_str(), rule.label.to_lowercase()),
            (None, None, Some(claims), None) => {
                let pairs: Vec<_> = claims.iter().map(|(claim, text)| format!("{claim}={text}")).collect();
                (Kind::Claims, "", pairs.join(" "))
            }
            (None, None, None, Some(label)) => (Kind::Armor, "", label.clone()),
            _ => return Err("give exactly one of `pattern`, `near`, `claims` and `armor`".into()),
        };
        if !rule.public && !is_variable_name(&rule.env) {
            return Err("`env` must be a variable name, such as ACME_API_KEY".into());
        }
        if self.rules.iter().any(|other| self.text(other.id) == id) {
            return Err("another rule has this id".into());
        }
        if kind == Kind::Near && (names.is_empty() || names.iter().any(|name| name.len() < 3)) {
            return Err("`near` needs `names` of three characters or more".into());
        }
        for example in rule.examples.iter().chain(&rule.counter_examples) {
            pattern::compile(example).map_err(|error| format!("an example: {error}"))?;
        }
        // A variable such as `CO_API_KEY` names its service as well as any word.
        let env = rule.env.to_lowercase();
        let holds_name = names.iter().any(|name| format!("_{env}_").contains(&format!("_{name}_")));
        let cues = names.iter().chain(Some(&env).filter(|env| env.len() > 3 && !holds_name));
        let first_form = self.forms.len() as u32;
        let sequences = if matches!(kind, Kind::Claims | Kind::Armor) { Vec::new() } else { pattern::compile(source)? };
        for steps in sequences {
            let Anchor { step: anchor, words, case } = match kind {
                Kind::Near => {
                    Anchor { step: 0, words: cues.clone().map(|name| name.clone().into()).collect(), case: Case::Any }
                }
                _ => pattern::anchor(&steps)?,
            };
            keywords.extend(words.into_iter().map(|word| (word, case, self.forms.len() as u32)));
            let place = Slice(self.steps.len() as u32, (self.steps.len() + steps.len()) as u32);
            let visible =
                steps[anchor..].iter().take_while(|step| step.set.bytes().all(|byte| byte.is_ascii_graphic()));
            let unbroken = if kind == Kind::Near { 0 } else { visible.map(|step| usize::from(step.min)).sum() };
            self.steps.to_mut().extend(steps);
            self.forms.to_mut().push(Form {
                rule: self.rules.len() as u32,
                steps: place,
                anchor: anchor as u32,
                unbroken: unbroken.min(32) as u8,
            });
        }
        let row = RuleRow {
            id: self.store(id),
            env: self.store(&rule.env),
            pattern: self.store(source),
            detail: self.store(&detail),
            examples: self.store(&rule.examples.join("\n")),
            counter_examples: self.store(&rule.counter_examples.join("\n")),
            forms: Slice(first_form, self.forms.len() as u32),
            service: self.services.len() as u32,
            kind,
            certain: rule.confidence.as_ref().map_or(kind != Kind::Near, |given| *given == Confidence::Certain),
            public: rule.public,
            wraps: rule.wraps,
        };
        self.rules.to_mut().push(row);
        Ok(())
    }

    fn store(&mut self, text: &str) -> Slice {
        let start = self.text.len() as u32;
        self.text.to_mut().push_str(text);
        Slice(start, self.text.len() as u32)
    }

    pub fn text(&self, slice: Slice) -> &str {
        &self.text[slice.range()]
    }

    /// The tables as a constant Rust expression, for a build script to write out.
    pub fn to_rust(&self) -> String {
        let Self { text, services, rules, forms, steps } = self;
        format!(
            "{{ use ::matcher::{{*, Kind::*}}; use ::std::borrow::Cow::Borrowed; Formats {{ text: Borrowed({text:?}), \
             services: Borrowed(&{services:?}), rules: Borrowed(&{rules:?}), forms: Borrowed(&{forms:?}), \
             steps: Borrowed(&{steps:?}) }} }}"
        )
    }
}

fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
