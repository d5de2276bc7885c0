//! Gathers a message's values into credentials, and gives each field its variable.

use std::collections::HashMap;
use std::ops::Range;

use super::grammar::{Bond, Lead};
use super::naming::{self, Place, slug};
use super::record::{Credential, Field};
use super::tokens::Word;
use crate::context::label::{role_name, variable_name};
use crate::context::words::{self, Class};
use crate::context::{Url, line};
use crate::{Confidence, Detector, Finding, Role, Secret, Service};

/// How many words to either side of a value may say whose it is.
const BLOCK: usize = 60;

pub fn file(text: &str, words: &[Word], found: &[Finding], project: &str) -> Vec<Credential> {
    if words.is_empty() {
        return Vec::new();
    }
    let holders: Vec<usize> = found
        .iter()
        .map(|finding| words.partition_point(|word| word.span.end <= finding.span.start).min(words.len() - 1))
        .collect();
    let mut credentials: Vec<Credential> = Vec::new();
    // A value's credential and field, for when it comes again.
    let mut seen: HashMap<&str, (usize, Field)> = HashMap::new();
    let mut covered = 0;
    for (nth, finding) in found.iter().enumerate() {
        let value = &text[finding.span.clone()];
        let connection = connection_string(text, finding).filter(|whole| whole.span.start >= covered);
        if finding.span.start < covered {
            if let Some(last) = credentials.last_mut() {
                last.fields.push(Field { part: true, ..secret_field(text, finding, finding.name.clone(), false) });
            }
            continue;
        }
        if let Some((index, first)) = seen.get(value).filter(|_| connection.is_none()) {
            credentials[*index].fields.push(Field { span: finding.span.clone(), part: false, ..first.clone() });
            continue;
        }
        let at = holders[nth];
        let lead = Lead::of(words, at);
        let own = own_words(words, at, nth.checked_sub(1).map(|nth| holders[nth]), holders.get(nth + 1).copied());
        let place = Place { text, words, at, own, lead, bond: Bond::of(words, at, lead) };
        let credential = match connection {
            Some(whole) => {
                covered = whole.span.end;
                of_connection(&place, finding, &whole)
            }
            None => of_value(
                &place,
                finding,
                project,
                credentials.last().filter(|_| continues(words, holders[nth.saturating_sub(1)]..at)),
            ),
        };
        let field = credential.fields.iter().find(|field| field.span == finding.span).cloned();
        add(&mut credentials, credential);
        seen.extend(field.map(|field| (value, (credentials.len() - 1, field))));
    }
    tell_environments_apart(&mut credentials);
    credentials
}

/// The words between a value's neighbours that go with it: its paragraph, and a title above that.
fn own_words(words: &[Word], at: usize, previous: Option<usize>, next: Option<usize>) -> Range<usize> {
    // Between two values, the first line break or "and" is where one's words end and the other's begin.
    let border = |first: usize, second: usize| {
        let breaks = |test: fn(&Word) -> bool| (first + 1..=second).find(|&at| test(&words[at]));
        let border = breaks(|word| word.gap.lines > 1).or_else(|| breaks(|word| word.gap.lines > 0));
        border.or_else(|| breaks(|word| word.gap.ends_clause() || word.is(Class::AND))).unwrap_or(second.min(first + 1))
    };
    let earliest = previous.map_or(0, |previous| border(previous, at)).max(at.saturating_sub(BLOCK));
    let latest = next.map_or(words.len(), |next| border(at, next)).clamp(at + 1, at + BLOCK);
    let paragraph = |end: usize| (earliest..=end).rev().find(|&at| words[at].gap.lines > 1).unwrap_or(earliest);
    let mut start = paragraph(at);
    if start > earliest && (start == at || start - paragraph(start - 1) <= 4 || words[start].gap.link) {
        start = paragraph(start - 1);
    }
    start..(at + 1..latest).find(|&at| words[at].gap.lines > 1).unwrap_or(latest)
}

/// Whether two values stand in one short paragraph.
fn continues(words: &[Word], between: Range<usize>) -> bool {
    between.len() <= 6 && words[between.start + 1..=between.end].iter().all(|word| word.gap.lines < 2)
}

/// A connection string, which is named and masked as a whole.
struct Connection<'t> {
    span: Range<usize>,
    stem: &'static str,
    host: &'t str,
    user: &'t str,
}

fn connection_string<'t>(text: &'t str, finding: &Finding) -> Option<Connection<'t>> {
    let (start, end) = (line::start(text, finding.span.start), line::end(text, finding.span.end));
    if let Some(separator) = text[start..finding.span.start].rfind("://") {
        let url = Url::around(text, start + separator);
        if url.span.end >= finding.span.end {
            return Some(Connection { stem: url.stem?, span: url.span, host: url.host, user: url.user });
        }
    }
    // `Server=…;User Id=…;Password=…;`
    let lead = &text[start..finding.span.start];
    let keys = lead.match_indices('=').map(|(at, _)| {
        let name = lead[..at].trim_end_matches(|letter: char| letter.is_ascii_alphabetic()).len();
        (name, &lead[name..at], lead[at + 1..].split([';', ',']).next().unwrap_or_default())
    });
    let (first, ..) = keys.clone().find(|&(at, key, _)| {
        Class::of(key).is(Class::CONNECTION_KEY) && lead[at..].contains(';') && !lead[at..].contains("; ")
    })?;
    let host = keys.clone().find(|(_, key, _)| Class::of(key).is(Class::HOST_KEY)).map_or("", |(_, _, host)| host);
    let first = if lead[..first].ends_with("Data ") { first - "Data ".len() } else { first };
    let user = keys
        .rev()
        .find(|(_, key, _)| Class::of(key).is(Class::LOGIN) || key.eq_ignore_ascii_case("id"))
        .map_or("", |(_, _, user)| user);
    let mut last = finding.span.end;
    for field in text[last..end]
        .split(';')
        .skip(1)
        .take_while(|field| field.contains('=') && !field.starts_with(' ') && text[finding.span.end..].starts_with(';'))
    {
        let (_, value) = field.split_once('=')?;
        last = line::span_of(text, value.split([' ', '"', '\'', '`']).next()?).end;
        if last < line::span_of(text, field).end {
            break;
        }
    }
    (finding.role == Role::Password).then_some(Connection {
        span: start + first..last,
        stem: "DATABASE",
        host: host.trim_start_matches("tcp:"),
        user,
    })
}

fn of_connection(place: &Place, finding: &Finding, whole: &Connection) -> Credential {
    let at = place.words.partition_point(|word| word.span.end <= whole.span.start).min(place.at);
    let lead = Lead::of(place.words, at);
    let written =
        Place { at, lead, bond: None, own: place.own.start.min(at)..place.own.end, ..*place }.variable(Role::Url);
    let usual = || format!("{}_{}", whole.stem, if whole.stem == "MONGODB" { "URI" } else { "URL" });
    let name = written.clone().unwrap_or_else(usual);
    let stem = name.trim_end_matches("_URL").trim_end_matches("_URI");
    let password = Field { part: true, ..secret_field(place.text, finding, format!("{stem}_PASSWORD"), false) };
    let service = slug(stem);
    let url = Field {
        role: Role::Url,
        named_by_user: written.is_some(),
        span: whole.span.clone(),
        value: Secret::new(&place.text[whole.span.clone()]),
        rule: Some("connection-string".into()),
        confidence: finding.confidence.max(Confidence::Likely),
        part: false,
        name,
    };
    // The same user on another host is another account, and must not be taken for a rotation.
    let account = (!whole.user.is_empty()).then(|| slug(&format!("{} {}", whole.user, whole.host)));
    let hosts = finding.hosts.iter().cloned().chain([whole.host.to_ascii_lowercase()]).filter(|host| !host.is_empty());
    Credential {
        service,
        account,
        environment: place.environment().map(String::from),
        provisional: false,
        hosts: distinct(hosts),
        fields: vec![url, password],
    }
}

/// `previous` is the credential just before, whose service a value without one shares.
fn of_value(place: &Place, finding: &Finding, project: &str, previous: Option<&Credential>) -> Credential {
    let is_whole_word = place.words[place.at].span.start == finding.span.start;
    let written = place.variable(finding.role).filter(|_| is_whole_word);
    let is_bare = finding.role != Role::Password || finding.service.is_some();
    let login = if is_bare || written.is_some() { None } else { place.login() };
    let account =
        login.map(|login| slug(login.text.split('@').next().unwrap_or_default())).filter(|account| !account.is_empty());
    let link = place.link().filter(|_| finding.service.is_none());
    let known = place.known_service().filter(|_| finding.service.is_none() && written.is_none());
    // A key's id and its secret are sent side by side.
    let is_second_half =
        is_bare && previous.is_some_and(|previous| previous.fields.iter().any(|field| field.name.ends_with("ID")));
    let service = (finding.service.clone())
        .or_else(|| written.as_deref().map(service_of_variable))
        .or(known.map(String::from))
        .or_else(|| naming::service_of_host(link.as_ref()?.1))
        .or_else(|| place.written_service())
        .or_else(|| {
            previous
                .filter(|previous| {
                    !previous.provisional
                        && (place.bond.is_some() || is_second_half)
                        && !previous.fields.iter().any(|field| field.named_by_user)
                })
                .map(|previous| previous.service.clone())
        })
        .or_else(|| (account.is_some() || finding.confidence == Confidence::Certain).then(|| slug(project)))
        .filter(|service| !service.is_empty());
    let provider = service.as_deref().and_then(crate::service).filter(|_| is_bare);

    let stem = variable_stem(&[service.as_deref(), account.as_deref()]);
    let name = match (&written, provider.and_then(Service::env)) {
        (Some(name), _) => name.clone(),
        _ if finding.service.is_some() || finding.role == Role::PrivateKey || stem.is_empty() => finding.name.clone(),
        _ if finding.role == Role::Password => format!("{stem}PASSWORD"),
        (_, Some(usual)) if is_second_half && usual.ends_with("ID") => {
            second_half(service.as_deref()).unwrap_or(format!("{stem}SECRET"))
        }
        (_, Some(usual)) if place.kind().is_none_or(|kind| is_usual_kind(&kind, usual)) => usual.into(),
        _ if finding.confidence == Confidence::Certain && service.as_deref() == Some(&slug(project)) => {
            finding.name.clone()
        }
        _ => format!(
            "{stem}{}",
            place.kind().as_deref().unwrap_or(
                if finding.name.ends_with("KEY")
                    || place.lead.head.is_some_and(|head| place.words[head].text.eq_ignore_ascii_case("api"))
                {
                    "API_KEY"
                } else {
                    "TOKEN"
                }
            )
        ),
    };
    let plain = |role: Role, span: Range<usize>| Field {
        role,
        name: format!("{stem}{}", role_name(role)),
        named_by_user: false,
        value: Secret::new(&place.text[span.clone()]),
        span,
        rule: None,
        confidence: Confidence::Likely,
        part: false,
    };
    let mut fields: Vec<_> = login.map(|login| plain(Role::Login, login.span.clone())).into_iter().collect();
    fields.push(secret_field(place.text, finding, name, written.is_some()));
    fields.extend(
        link.as_ref()
            .and_then(|(span, _)| span.clone())
            .filter(|span| login.is_some() && !place.text[span.clone()].contains(['?', '@']))
            .map(|span| plain(Role::Url, span)),
    );

    let hosts = finding.hosts.iter().cloned().chain(provider.into_iter().flat_map(Service::hosts).map(String::from));
    let hosts = distinct(hosts.chain(link.map(|(_, host)| host.to_ascii_lowercase())));
    let provisional = service.is_none() && finding.confidence != Confidence::Certain;
    let service = service.unwrap_or_else(|| if provisional { "kf".into() } else { slug(&finding.rule) });
    Credential { service, account, environment: place.environment().map(String::from), provisional, hosts, fields }
}

/// The variable for the secret that goes with a provider's key id.
fn second_half(service: Option<&str>) -> Option<String> {
    let detector = Detector::default();
    let mut rules = detector.rules().filter(|rule| rule.service().map(Service::name) == service);
    rules.find(|rule| rule.env().contains("SECRET")).map(|rule| rule.env().into())
}

/// Whether "the datadog API key" is the credential that its SDK reads, unlike "the slack signing secret".
fn is_usual_kind(kind: &str, usual: &str) -> bool {
    usual.ends_with(kind)
        || !(kind.ends_with("SECRET")
            || ["REFRESH", "WEBHOOK", "SIGNING", "APP", "ENCRYPTION", "LICENSE"]
                .iter()
                .any(|other| kind.starts_with(other)))
}

/// `BILLING_OPS_`
fn variable_stem(parts: &[Option<&str>]) -> String {
    let stem: String = parts.iter().flatten().map(|part| part.replace('-', "_").to_uppercase() + "_").collect();
    if stem.starts_with(|first: char| first.is_ascii_digit()) { format!("KF_{stem}") } else { stem }
}

/// `erp` for `ERP_API_TOKEN`.
fn service_of_variable(name: &str) -> String {
    let telling = name.split('_').take_while(|word| !Class::of(word).is(Class::LABEL) && *word != "API");
    let stem = slug(&telling.collect::<Vec<_>>().join("-"));
    let first = words::split(name).next().and_then(crate::service).map(|provider| provider.name().to_owned());
    first.unwrap_or_else(|| if stem.is_empty() { slug(&variable_name(name, Role::Token)) } else { stem })
}

fn secret_field(text: &str, finding: &Finding, name: String, named_by_user: bool) -> Field {
    let (span, value, rule) = (finding.span.clone(), finding.value(text), Some(finding.rule.clone()));
    Field { role: finding.role, name, named_by_user, span, value, rule, confidence: finding.confidence, part: false }
}

fn distinct(hosts: impl Iterator<Item = String>) -> Vec<String> {
    let mut hosts: Vec<_> = hosts.collect();
    hosts.sort();
    hosts.dedup();
    hosts
}

/// Adds a credential, or its fields to the one before if they are further values of that: a key's id and its secret.
fn add(credentials: &mut Vec<Credential>, credential: Credential) {
    let is_same = |last: &&mut Credential| {
        let is_new = |field: &Field| last.fields.iter().all(|other| other.name != field.name);
        !last.provisional
            && last.fields.len() < 8
            && (&last.service, &last.account) == (&credential.service, &credential.account)
            && credential.fields.iter().all(is_new)
            && (credential.environment.is_none() || last.environment == credential.environment)
    };
    match credentials.last_mut().filter(is_same) {
        Some(last) => {
            last.fields.extend(credential.fields);
            last.hosts = distinct(last.hosts.drain(..).chain(credential.hosts));
        }
        None => credentials.push(credential),
    }
}

/// One account in two environments gets two sets of variables: `SHOP_ADMIN_STAGING_PASSWORD`.
fn tell_environments_apart(credentials: &mut [Credential]) {
    let mut first: HashMap<(String, String), Option<String>> = HashMap::new();
    for credential in credentials {
        let Some(account) = &mut credential.account else { continue };
        let earlier = first
            .entry((credential.service.clone(), account.clone()))
            .or_insert_with(|| credential.environment.clone());
        let Some(environment) = credential.environment.as_ref().filter(|_| *earlier != credential.environment) else {
            continue;
        };
        *account = format!("{account}-{environment}");
        for field in credential.fields.iter_mut().filter(|field| !field.named_by_user) {
            if let Some((stem, role)) = field.name.rsplit_once('_') {
                field.name = format!("{stem}_{}_{role}", environment.to_uppercase());
            }
        }
    }
}
