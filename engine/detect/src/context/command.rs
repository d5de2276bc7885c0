//! Passwords that a program or a function takes by position or after a one-letter flag, and session cookies.

use std::ops::Range;

use super::label::{Label, Strength, role_name};
use super::line;
use super::name::Name;
use super::shape::{self, Shape};
use super::value::{Form, Value};
use super::words::{self, Class};
use crate::{Finding, Role};

const RULE: &str = "command-password";

/// `mysql -p…`, `curl -u user:…`, `curl -b session=…`. The program says what the flag means.
pub fn flag(text: &str, keyword: Range<usize>, found: &mut Vec<Finding>) {
    let is_long = keyword.len() > " -u".len();
    let flag = if is_long { "-u" } else { &text[keyword.start + 1..keyword.end] };
    let after = &text[keyword.end..];
    if is_long && !after.starts_with([' ', '=']) {
        return;
    }
    let gap = if after.starts_with("\",") {
        2 + line::blanks(&after.as_bytes()[2..])
    } else if after.starts_with(['=', ':']) {
        1
    } else {
        line::blanks(after.as_bytes())
    };
    let mut value = Value::at(text, keyword.end + gap);
    if value.text.len() < 6 || value.text.starts_with('-') {
        return;
    }
    let command = &text[text.ceil_char_boundary(keyword.start.saturating_sub(line::REACH))..keyword.start];
    let start = command
        .rmatch_indices('\n')
        .find(|&(at, _)| !command[..at].trim_end_matches('\r').ends_with('\\'))
        .map_or(0, |(at, _)| at);
    let programs = command[start..]
        .rsplit(['|', ';', '&'])
        .next()
        .unwrap_or_default()
        .split([' ', '\t', '\n', '/', '"', '\'', '(', '`', ':']);
    let class = programs.fold(Class::NONE, |class, program| class | Class::of_joined(&[program, flag]));
    if class.is(Class::COOKIE_FLAG) {
        return cookies(text, keyword.end + gap, found);
    }
    if class.is(Class::LOGIN_FLAG) {
        return found.extend(login_pair(text, &value));
    }
    if value.form == Form::Bare && gap == 0 {
        value.form = Form::Data;
    }
    let is_telling = flag.ends_with(['p', 'P']) && gap > 0 && shape::is_telling(&value.text);
    if (is_telling || class.is(Class::PASSWORD_FLAG) || (class.is(Class::JOINED_FLAG) && gap == 0))
        && value.fits(Label::PASSWORD)
    {
        found.push(value.finding(RULE, Role::Password, "PASSWORD"));
    }
}

/// The secret half of `user:password` or `key:`.
fn login_pair(text: &str, pair: &Value) -> Option<Finding> {
    let raw = &text[pair.span.clone()];
    let (user, password) =
        raw.split_once(':').or_else(|| raw.split_once(['%', ','])).unwrap_or(raw.split_at(raw.len()));
    let [user, password] = [user, password].map(|half| Value::new(text, line::span_of(text, half), Form::Data));
    if password.fits(Label::PASSWORD) && password.text != user.text {
        return Some(password.finding(RULE, Role::Password, "PASSWORD"));
    }
    (password.text.len() <= 9 && user.fits(Label::token(Strength::Key)))
        .then(|| user.finding(RULE, Role::Token, "API_KEY"))
}

/// `htpasswd -b file user …`, `rabbitmqctl add_user user …`
pub fn operands(text: &str, keyword: Range<usize>) -> Option<Finding> {
    let rest = &text[keyword.end..line::end(text, keyword.end)];
    let operands = rest.split(' ').take_while(|word| !matches!(*word, "|" | "&&" | ";" | "#"));
    likeliest_password(operands.map(|word| Value::at(text, line::span_of(text, word).start)), RULE)
}

/// `smtp.login("user", "…")`, `auth=("user", "…")`
pub fn login_call(name: Name, at: usize) -> Option<Finding> {
    let text = name.text;
    let mut at = at + usize::from(text[at..].starts_with(['(', '[']));
    let end = text.floor_char_boundary(at + line::REACH);
    let mut arguments = Vec::new();
    let (mut is_first, mut depth) = (true, 0);
    while at < end && depth < 4 && arguments.len() < 8 {
        match text.as_bytes()[at] {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth > 0 => depth -= 1,
            b')' | b']' | b'}' | b'=' | b';' => break,
            b',' if depth == 0 => is_first = false,
            b'"' | b'\'' => {
                let value = Value::quoted(text, at)?;
                at = value.next - 1;
                arguments.extend((!is_first && depth == 0).then_some(value));
            }
            _ => {}
        }
        at += 1;
    }
    let is_login = !arguments.is_empty() && {
        let function = name.as_str().rsplit('.').next()?;
        (Class::within(function) | Class::of(&function.replace('_', ""))).is(Class::LOGIN_CALL)
    };
    is_login.then(|| likeliest_password(arguments.into_iter(), "login-argument"))?
}

/// Of several values, the one that looks most like a password; of equals, the last.
fn likeliest_password<'t>(values: impl Iterator<Item = Value<'t>>, rule: &str) -> Option<Finding> {
    let rank = |value: &Value| match Shape::of(&value.text) {
        Shape::Scrambled => Some(3),
        Shape::Decorated | Shape::Random => Some(2),
        Shape::Phrase => Some(1),
        Shape::Serial => (value.text.len() >= 20).then_some(1),
        Shape::Chosen => shape::is_word_and_number(&value.text).then_some(0),
        _ => None,
    };
    let fitting = values
        .map(|value| Value { form: Form::Bare, ..value })
        .filter(|value| value.fits(Label::token(Strength::Secret)));
    let (_, value) = fitting.filter_map(|value| Some((rank(&value)?, value))).max_by_key(|(rank, _)| *rank)?;
    let role = if value.text.len() < 32 { Role::Password } else { Role::Token };
    Some(value.finding(rule, role, role_name(role)))
}

/// `echo … | docker login --password-stdin`, `echo user:… | chpasswd`
pub fn echo(text: &str, keyword: Range<usize>) -> Option<Finding> {
    let at = keyword.end + if text[keyword.end..].starts_with("-n ") { "-n ".len() } else { 0 };
    let value = Value::at(text, at);
    let consumer = text[value.next..line::end(text, value.next)].trim_start().strip_prefix(['|', '>'])?;
    let reads = |word: &str| {
        Class::of(word).is(Class::READS_PASSWORD)
            || Label::of(word).is_some_and(|label| label.strength > Strength::Hint)
    };
    if !consumer.split(' ').any(reads)
        || value.text.trim_end_matches('=').split_once('=').is_some_and(|(name, _)| Label::of(name).is_some())
    {
        return None;
    }
    if consumer.contains("chpasswd") {
        return login_pair(text, &value);
    }
    Value { form: Form::Bare, ..value.clone() }
        .fits(Label::PASSWORD)
        .then(|| value.finding(RULE, Role::Password, "PASSWORD"))
}

/// `IDENTIFIED [WITH plugin] BY '…'`
pub fn identified_by(text: &str, keyword: Range<usize>) -> Option<Finding> {
    let mut words = text[keyword.end..line::end(text, keyword.end)].split(' ');
    words.by_ref().take(3).find(|word| word.eq_ignore_ascii_case("by"))?;
    let value = Value::at(text, line::span_of(text, words.next()?).start);
    let is_sql = text[keyword.clone()].starts_with("ID")
        || text[line::start(text, keyword.start)..keyword.start].to_ascii_lowercase().contains("user ");
    (is_sql && value.fits(Label::PASSWORD)).then(|| value.finding("sql-password", Role::Password, "DATABASE_PASSWORD"))
}

/// The cookies that keep someone logged in, of those in the header that starts at `at`.
pub fn cookies(text: &str, at: usize, found: &mut Vec<Finding>) {
    let header = text[at..line::end(text, at)].trim_start_matches(['"', '\'', '\\', '[', ' ']);
    for (name, rest) in header.split(';').filter_map(|cookie| cookie.trim_start().split_once('=')) {
        let classes = Class::within(name);
        if classes.is(Class::SESSION_COOKIE)
            && !classes.is(Class::OTHER_TOKEN)
            && words::split(name).count() <= 6
            && !name.contains(' ')
        {
            let start = line::span_of(text, rest).start;
            let value = Value::at(text, start);
            let value = match text[value.span.clone()].split_once(';') {
                Some((first, _)) => Value::new(text, line::span_of(text, first), Form::Data),
                None => value,
            };
            if value.text.len() >= 16 && Shape::of(&value.clone().percent_decoded().text).is_opaque() {
                found.push(value.finding("session-cookie", Role::Token, &format!("{name}_COOKIE")));
            }
        }
    }
    let whole = Value::at(text, at);
    if !whole.text.trim_end_matches('=').contains('=') {
        found.extend(whole.under(Label::token(Strength::Key), "COOKIE"));
    }
}
