//! `request`: one HTTPS call that carries a secret to a host of its policy.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use detect::{Role, Secret};
use ureq::http::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, LOCATION};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, StatusCode};
use url::Url;
use vault::{Field, Policy, Record, Standing, TextFile, Watch};

use super::loan::Loan;
use super::{Broker, fields, refusal, target};
use crate::fence::{Fence, Masker, Spot, What};
use crate::{https, streaming};

const MOST_REDIRECTS: usize = 5;
/// These would choose another site behind the same address, or have an echo of the secret come back unrecognisable.
const RESERVED_HEADERS: &[&str] =
    &["accept-encoding", "content-length", "host", "range", "te", "transfer-encoding", "x-forwarded-host"];

pub struct Call<'a> {
    pub url: &'a str,
    pub method: Option<&'a str>,
    pub headers: &'a [String],
    pub body: Option<Body<'a>>,
    /// The field that `{{secret}}` stands for.
    pub field: Option<&'a str>,
    pub is_basic: bool,
    pub shows_headers: bool,
    pub patience: Duration,
}

pub enum Body<'a> {
    /// Text in which `{{FIELD}}` stands for a value.
    Template(&'a str),
    /// A file's content, in which nothing does.
    Bytes(Vec<u8>),
}

impl Body<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Template(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

pub fn request(broker: &mut Broker, call: &Call) -> Result<u8> {
    let url = Url::parse(call.url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.context("the URL must be whole, and start with https://")?;
    let record = &broker.records[0];
    target::require_allowed(record, &url)?;
    let way = "Put it in a header, in basic auth or in the body";
    let is_plain = url.username().is_empty() && url.password().is_none() && !call.url.contains("{{");
    ensure!(is_plain, refusal("secret-in-url", format!("a URL is logged, so it carries no credential. {way}")));
    require_no_other_secret(&broker.fence, call, &url)?;
    // A faulty call is reported before the user is asked to confirm it.
    prepare(call, &url, record)?;
    let client = https::client(&url, &https::certificates(&authorities(&record.policy)?), call.patience);

    let origin = url.origin().ascii_serialization();
    let mut loan = broker.lend(&origin)?;
    let (mut request, basic) = prepare(call, &url, &loan.records[0])?;
    basic.into_iter().for_each(|pair| loan.cover("BASIC_AUTH", pair));
    let mut url = url;
    for _ in 0..=MOST_REDIRECTS {
        let sent = match request.body().is_empty() && [Method::GET, Method::HEAD].contains(request.method()) {
            true => client.run(request.clone().map(drop)),
            false => client.run(request.clone()),
        };
        let response = sent.map_err(|error| anyhow!("{origin}: {}", loan.mask(&error.to_string())))?;
        match redirect(&url, &response) {
            Some(next) if next.origin() == url.origin() => url = next,
            elsewhere => return show(response, elsewhere.is_some(), call, &loan),
        }
        *request.uri_mut() = url[..url::Position::AfterQuery].parse()?;
        let keeps_method =
            [StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT].contains(&response.status());
        if !keeps_method && request.method() != Method::HEAD {
            *request.method_mut() = Method::GET;
            request.body_mut().clear();
        }
    }
    bail!("{origin} redirects more than {MOST_REDIRECTS} times")
}

/// The call is an exit like any other, and a policy speaks only for its own record.
fn require_no_other_secret(fence: &Fence, call: &Call, url: &Url) -> Result<()> {
    let body = call.body.as_ref().map(|body| String::from_utf8_lossy(body.bytes()));
    let texts = call.headers.iter().map(String::as_str).chain([call.url]).chain(body.as_deref());
    let stray =
        texts.flat_map(|text| fence.spot(text, Watch::AtExits)).filter(Spot::is_certain).find(
            |spot| !match &spot.what {
                What::Known(entry) => entry.standing == Standing::Own && target::any_covers(&entry.hosts, url),
                What::New(finding, _) => target::any_covers(&finding.hosts, url),
            },
        );
    let Some(spot) = stray else { return Ok(()) };
    let name = Masker::new(fence).named(&spot).name;
    Err(refusal("other-secret", format!("the call holds {name}, which is not for this host. Leave it out")))
}

fn authorities(policy: &Policy) -> Result<String> {
    Ok(match (&policy.authorities, policy.pinned.get("SSL_CERT_FILE")) {
        (Some(own), _) => own.clone(),
        (None, Some(file)) => TextFile::read_or_new(Path::new(file))?.text,
        (None, None) => String::new(),
    })
}

fn redirect(from: &Url, response: &Response<ureq::Body>) -> Option<Url> {
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    from.join(location.to_str().ok()?).ok()
}

/// The request with its values in place, and the encoded pair if it uses basic auth.
fn prepare(call: &Call, url: &Url, record: &Record) -> Result<(Request<Vec<u8>>, Option<Secret>)> {
    let mut filler = Filler { record, field: call.field, has_filled: false };
    let mut headers = HeaderMap::new();
    for header in call.headers {
        let (name, template) = header.split_once(':').context("a header is written as 'Name: value'")?;
        let name = HeaderName::try_from(name.trim()).context("a header is written as 'Name: value'")?;
        let text = format!("the {name} header could take the secret past the policy. Leave it out");
        ensure!(!RESERVED_HEADERS.contains(&name.as_str()), refusal("header-not-allowed", text));
        let is_known = |key: &&str| *key == "secret" || record.field(key).is_some();
        if let Some(key) = placeholders(template).find(|key| !is_known(key)) {
            fields::pick(record, Some(key))?;
        }
        headers.append(name, header_value(&filler.fill(template.trim(), str::to_owned)?)?);
    }
    let body = match &call.body {
        None => Vec::new(),
        Some(body) => {
            let kind = headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(usual_type(body.bytes())));
            match body {
                Body::Template(text) => filler.fill(text, escape_for(kind.to_str().unwrap_or_default()))?.into_bytes(),
                Body::Bytes(bytes) => bytes.clone(),
            }
        }
    };

    let mut basic = None;
    if call.is_basic || !filler.has_filled {
        ensure!(!headers.contains_key(AUTHORIZATION), "the Authorization header needs {{{{secret}}}} or {{{{FIELD}}}}");
        let (login, secret) = (fields::with_role(record, Role::Login), fields::pick(record, call.field)?);
        let value = if call.is_basic || login.is_some() && secret.role == Role::Password {
            format!("Basic {}", basic.insert(basic_pair(login, secret)).expose())
        } else {
            format!("Bearer {}", fields::value_of(secret))
        };
        headers.insert(AUTHORIZATION, header_value(&value)?);
    }
    let method = call.method.unwrap_or(if call.body.is_some() { "POST" } else { "GET" }).to_ascii_uppercase();
    ensure!(method != "TRACE" && method != "CONNECT", refusal("method-not-allowed", "it only echoes or tunnels"));
    let mut request = Request::builder().method(method.as_str()).uri(&url[..url::Position::AfterQuery]).body(body)?;
    *request.headers_mut() = headers;
    Ok((request, basic))
}

/// A key with no login stands where the login would, as Stripe and others expect.
fn basic_pair(login: Option<&Field>, secret: &Field) -> Secret {
    let secret = fields::value_of(secret);
    let (user, password) = login.map_or((secret, ""), |login| (fields::value_of(login), secret));
    Secret::new(STANDARD.encode(format!("{user}:{password}")))
}

fn header_value(text: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_bytes(text.as_bytes()).context("a header cannot hold a line break")?;
    value.set_sensitive(true);
    Ok(value)
}

fn usual_type(body: &[u8]) -> &'static str {
    match body.trim_ascii_start() {
        [b'{' | b'[', ..] => "application/json",
        _ => "application/x-www-form-urlencoded",
    }
}

/// A value stays text, whatever the body's syntax.
fn escape_for(content_type: &str) -> fn(&str) -> String {
    match content_type.to_ascii_lowercase() {
        kind if kind.contains("json") => |value| {
            let quoted = serde_json::Value::from(value).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        },
        kind if kind.contains("urlencoded") => |value| url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
        kind if kind.contains("xml") => {
            |value| value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
        }
        _ => str::to_owned,
    }
}

fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    template.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0))
}

struct Filler<'r> {
    record: &'r Record,
    field: Option<&'r str>,
    has_filled: bool,
}

impl Filler<'_> {
    /// Braces around anything but a field's key or `secret` stay as they are.
    fn fill(&mut self, template: &str, escape: fn(&str) -> String) -> Result<String> {
        let mut parts = template.split("{{");
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (key, rest) = part.split_once("}}").unwrap_or_default();
            let field = match self.record.field(key) {
                None if key == "secret" => Some(fields::pick(self.record, self.field)?),
                field => field,
            };
            match field {
                Some(field) => text.extend([&escape(fields::value_of(field)), rest]),
                None => text.extend(["{{", part]),
            }
            self.has_filled |= field.is_some_and(Field::is_secret);
        }
        Ok(text)
    }
}

fn show(response: Response<ureq::Body>, leads_elsewhere: bool, call: &Call, loan: &Loan) -> Result<u8> {
    let (head, body) = response.into_parts();
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let mut output = io::stdout().lock();
    if call.shows_headers {
        let lines: String = head.headers.iter().map(|(name, value)| format!("{name}: {}\n", text(value))).collect();
        writeln!(output, "{:?} {}\n{}", head.version, head.status, loan.mask(&lines))?;
    }
    let is_readable = head.headers.get(CONTENT_ENCODING).is_none_or(|encoding| encoding == "identity");
    ensure!(is_readable, "HTTP {}: the reply came compressed, unasked, so it cannot be masked", head.status);
    match loan.copy(streaming::decoded(body.into_reader()), output) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => bail!("the reply broke off: {error}"),
        _ => {}
    }
    match head.headers.get(LOCATION).filter(|_| leads_elsewhere) {
        Some(to) => {
            eprintln!("keyfence: HTTP {} to {}, where the secret does not follow", head.status, loan.mask(&text(to)))
        }
        None if !head.status.is_success() => eprintln!("keyfence: HTTP {}", head.status),
        None => return Ok(0),
    }
    Ok(1)
}
