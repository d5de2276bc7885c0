//! Credentials that have a fixed place in an address: a URL's password or parameter, a DSN, a `.pgpass` line.

use std::ops::Range;

use super::label::{Label, Strength};
use super::name::Name;
use super::shape::{self, Shape};
use super::value::{Form, SHORTEST, Value, trim_punctuation};
use super::words::{self, Class};
use super::{is_email, line};
use crate::{Finding, Role};

/// The parts of a URL, read leniently: people paste passwords into one without escaping them.
pub struct Url<'t> {
    pub span: Range<usize>,
    pub user: &'t str,
    pub password: Option<&'t str>,
    pub host: &'t str,
    /// The stem of the variables for such a URL, if its scheme is a database's or a queue's: `DATABASE`, `REDIS`.
    pub stem: Option<&'static str>,
}

impl<'t> Url<'t> {
    /// The URL whose `://` starts at `at`.
    pub fn around(text: &'t str, at: usize) -> Self {
        let scheme =
            text[..at].bytes().rev().take(32).take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'+').count();
        let start = at - scheme - if text[..at - scheme].ends_with("jdbc:") { "jdbc:".len() } else { 0 };
        let stem = text[start..at]
            .split(['+', ':'])
            .next()
            .and_then(|scheme| words::meaning(&[scheme, ":"], Class::URL_SCHEME));
        let rest = &text[at + "://".len()..];
        let length = rest.bytes().take(4 * line::REACH).take_while(u8::is_ascii_graphic).count();
        let (login, address) = split_login(&rest[..length]);
        let address = trim_punctuation(address.split(['"', '\'', '`', '<', '>', '\\']).next().unwrap_or(address));
        let (user, password) = login.split_once(':').map_or((login, None), |(user, password)| (user, Some(password)));
        let host = address
            .split(|letter: char| !letter.is_ascii_alphanumeric() && !".-_".contains(letter))
            .next()
            .unwrap_or(address);
        Self { span: start..line::span_of(text, address).end, user, password, host, stem }
    }
}

/// Splits `user:password@host/path`. A password may hold `@`, `/`, `#` and `?`.
fn split_login(rest: &str) -> (&str, &str) {
    let none = (&rest[..0], rest);
    let Some(first) = rest.find('@') else { return none };
    let (user, password) = rest[..first].split_once(':').unwrap_or((&rest[..first], ""));
    let after_port = password.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let is_port = after_port.len() < password.len() && after_port.starts_with(['/', '"', '\'', ',', ';']);
    if is_port
        || user.contains(['/', '?', '#', '"', '\'', ';'])
        || (user.contains(',') && !user.contains('='))
        || password.contains("://")
        || password.contains("\",")
    {
        return none;
    }
    let authority = first + rest[first..].find(['/', '"', ',']).unwrap_or(rest.len() - first);
    let last = rest[..authority].rfind('@').unwrap_or(first);
    (&rest[..last], &rest[last + 1..])
}

pub fn url_password(text: &str, separator: Range<usize>) -> Option<Finding> {
    text[separator.end..].bytes().take(line::REACH).take_while(u8::is_ascii_graphic).find(|&byte| byte == b'@')?;
    let url = Url::around(text, separator.start);
    let name = url.stem.map_or("URL_PASSWORD".into(), |stem| format!("{stem}_PASSWORD"));
    let password = url.password.and_then(|password| password_of(text, url.user, password, &name));
    let mut finding = password.or_else(|| token_as_user(text, &url))?;
    finding.hosts.extend((!url.host.is_empty()).then(|| url.host.to_ascii_lowercase()));
    Some(finding)
}

fn password_of(text: &str, user: &str, password: &str, name: &str) -> Option<Finding> {
    let value = Value::new(text, line::span_of(text, password), Form::Data);
    // A `%` that was never meant as an escape must not make the password look like something else.
    let value = [value.clone().percent_decoded(), value].into_iter().find(|value| value.fits(Label::PASSWORD))?;
    let plain = value.clone().percent_decoded().text;
    let is_example = password == user || plain.len() < SHORTEST || Shape::of(&plain) == Shape::Placeholder;
    (!is_example).then(|| value.finding("url-password", Role::Password, name))
}

/// `https://<token>@host/…`. The same place holds the key of an error tracker's DSN, which is public.
fn token_as_user(text: &str, url: &Url) -> Option<Finding> {
    let value = Value::new(text, line::span_of(text, url.user), Form::Data);
    let is_dsn =
        text[url.span.clone()].rsplit('/').next().is_some_and(|last| last.parse::<u64>().is_ok()) && url.stem.is_none();
    (!is_dsn && value.fits(Label::token(Strength::Key))).then(|| value.finding("url-token", Role::Token, "URL_TOKEN"))
}

/// `?api_key=…`. In a URL even a plain `key` is an API key.
pub fn labelled_parameter(name: Name, at: usize) -> Option<Finding> {
    let label = Label::of(name.as_str())?.at_least(Strength::Key);
    let text = name.text;
    let value = match Value::quoted(text, at) {
        Some(quoted) => quoted,
        // A password is often pasted as it is, with its own `&` or `#`.
        None if label.role == Role::Password => Value { form: Form::Data, ..Value::bare(text, at) }.percent_decoded(),
        None => parameter_value(text, at),
    };
    value.under(label, name.as_str())
}

/// `?sig=…`, `&code=…`
pub fn parameter(text: &str, keyword: Range<usize>) -> Option<Finding> {
    let name = text[..keyword.end - 1]
        .bytes()
        .rev()
        .take(24)
        .take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'-')
        .count();
    let (before, name) = text[..keyword.end - 1].split_at(keyword.end - 1 - name);
    if !before.ends_with(['?', '&', ';']) || !Class::of(name.rsplit('-').next()?).is(Class::PARAMETER) {
        return None;
    }
    let value = parameter_value(text, keyword.end);
    (value.text.len() >= 24 && value.fits(Label::token(Strength::Key)))
        .then(|| value.finding("url-parameter", Role::Token, &format!("URL_{name}")))
}

fn parameter_value(text: &str, at: usize) -> Value<'_> {
    let bare = Value::bare(text, at);
    let value = text[bare.span].split(['&', '#', '"', '\'', ')', '<', '\\']).next().unwrap_or_default();
    Value::new(text, at..at + value.len(), Form::Data).percent_decoded()
}

/// `user:password@tcp(host)/database`
pub fn go_dsn(text: &str, keyword: Range<usize>) -> Option<Finding> {
    let word = text[line::start(text, keyword.start)..keyword.start].rsplit([' ', '\t', '"', '`']).next()?;
    let login = word.split_once("://").map_or(word, |(_, login)| login);
    let (user, password) = login.split_once(':')?;
    password_of(text, user, password, "DATABASE_PASSWORD")
}

/// `user/password@host`
pub fn oracle_login(text: &str, keyword: Range<usize>) -> Option<Finding> {
    let login = text[keyword.end..line::end(text, keyword.end)].split(' ').find(|word| !word.starts_with('-'))?;
    let (user, password) = login.rsplit_once('@')?.0.split_once('/')?;
    password_of(text, user, password, "DATABASE_PASSWORD")
}

/// `host:port:database:user:password`
pub fn pgpass(text: &str, port: Range<usize>) -> Option<Finding> {
    let host = text[line::start(text, port.start)..port.start].rsplit([' ', '\t', ':', '"', '\'']).next()?;
    let mut fields = text[port.end..line::end(text, port.end)].splitn(3, ':');
    let (database, user, rest) = (fields.next()?, fields.next()?, fields.next()?);
    let is_name = |field: &str| {
        !field.is_empty() && field.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.*@".contains(&byte))
    };
    // An IPv6 address or a place in a file has numbers in these fields.
    if ![host, database, user].into_iter().all(is_name)
        || user.bytes().all(|byte| byte.is_ascii_hexdigit())
        || rest.starts_with("*:")
        || is_in_arn(text, port.start)
    {
        return None;
    }
    let mut value = Value { form: Form::Data, ..Value::bare(text, line::span_of(text, rest).start) };
    if value.text.contains('\\') {
        value.text = value.text.replace("\\:", ":").replace("\\\\", "\\").into();
    }
    let mut finding =
        value.fits(Label::PASSWORD).then(|| value.finding("pgpass-password", Role::Password, "PGPASSWORD"))?;
    finding.hosts.extend((host != "*").then(|| host.to_ascii_lowercase()));
    Some(finding)
}

/// Whether a place is within an Amazon resource name, whose colons tie no value to a label.
pub fn is_in_arn(text: &str, at: usize) -> bool {
    let word = text.as_bytes()[..at].iter().rev().take(120).take_while(|byte| !b" \t\n\"'=,;".contains(byte)).count();
    text.as_bytes()[at - word..].starts_with(b"arn:")
}

/// `maria@example.com:…`, `admin:…`. The same form names a port, a path or an image's tag, so the shape must be telling.
pub fn login_pair(text: &str, keyword: Range<usize>) -> Option<Finding> {
    let value = Value::bare(text, keyword.end);
    if value.text.len() < 8 || value.text.contains(['/', ':']) {
        return None;
    }
    let user = text[line::start(text, keyword.start)..keyword.end - 1].rsplit([' ', '\t', '"', '\'', '=']).next()?;
    let is_telling = shape::is_telling(&value.text)
        || (shape::is_word_and_number(&value.text)
            && !shape::is_technical(&value.text)
            && line::is_over(&text[value.next..]));
    (is_telling && (is_email(user) || Class::of(user).is(Class::ACCOUNT)))
        .then(|| value.finding("login-pair", Role::Password, "PASSWORD"))
}

/// The last part of a webhook's URL, which is all that it takes to post there.
pub fn webhook(text: &str, keyword: Range<usize>) -> Option<Finding> {
    let length = text[keyword.end..]
        .bytes()
        .take(line::REACH / 2)
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"/-_".contains(byte))
        .count();
    let last = text[keyword.end..][..length].trim_end_matches('/').rsplit('/').next()?;
    let is_url = || {
        text[line::start(text, keyword.start)..keyword.start].rsplit(' ').next().is_some_and(|url| url.contains("://"))
    };
    let value = Value::new(text, line::span_of(text, last), Form::Data);
    (last.len() >= 26 && Shape::of(last) == Shape::Random && is_url())
        .then(|| value.finding("webhook-url", Role::Token, "WEBHOOK_TOKEN"))
}
