//! The hosts of a policy: `HOST`, `*.DOMAIN`, either with `:PORT`, or an origin.

use std::fmt;

use anyhow::{Context, Result, ensure};
use url::{Host, Url};
use vault::Record;

use super::{ask_user, refusal};

pub struct Target {
    scheme: Option<String>,
    is_wildcard: bool,
    host: Host,
    port: Option<u16>,
}

impl Target {
    pub fn parse(text: &str) -> Result<Self> {
        const FORMS: &str = "a target is a host such as api.stripe.com, *.example.com or localhost:3000, or an origin";
        let (scheme, rest) = text.split_once("://").map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
        let (is_wildcard, rest) = rest.strip_prefix("*.").map_or((false, rest), |rest| (true, rest));
        // Under a scheme that has no usual port, no port is dropped.
        let url = Url::parse(&format!("target://{rest}")).ok().context(FORMS)?;
        let host = url.host_str().and_then(|host| Host::parse(host).ok()).context(FORMS)?;
        ensure!(url.username().is_empty() && url.password().is_none() && !rest.contains('*'), FORMS);
        ensure!(url.path().len() <= 1 && url.query().is_none(), "a target has no path: it allows the whole host");
        ensure!(!is_wildcard || matches!(&host, Host::Domain(domain) if domain.contains('.')), FORMS);
        let scheme = scheme.map(str::to_ascii_lowercase);
        ensure!(scheme.as_deref() != Some("http") || is_loopback(&host), "plain HTTP is for loopback alone");
        Ok(Self { scheme, is_wildcard, host, port: url.port() })
    }

    pub fn host(&self) -> String {
        format!("{}{}", if self.is_wildcard { "*." } else { "" }, self.host)
    }

    /// With no port, it means the scheme's usual one. A bare loopback host means any, as dev servers move about.
    fn covers(&self, url: &Url) -> bool {
        let Some(host) = host_of(url) else { return false };
        let is_host = match self.is_wildcard {
            true => host.to_string().ends_with(&format!(".{}", self.host)),
            false => host == self.host,
        };
        let is_any_port = is_loopback(&host) && self.scheme.is_none() || !url.is_special();
        let is_port = match self.port {
            Some(port) => url.port_or_known_default().is_none_or(|own| own == port),
            None => url.port().is_none() || is_any_port,
        };
        let is_clear = ["http", "ws", "ftp"].contains(&url.scheme()) && !is_loopback(&host);
        is_host && is_port && !is_clear && self.scheme.as_ref().is_none_or(|scheme| scheme == url.scheme())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let scheme = self.scheme.as_ref().map(|scheme| format!("{scheme}://")).unwrap_or_default();
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        write!(formatter, "{scheme}{}{port}", self.host())
    }
}

/// The url crate leaves the host of an unusual scheme as it was written.
fn host_of(url: &Url) -> Option<Host> {
    Host::parse(url.host_str()?).ok()
}

fn is_loopback(host: &Host) -> bool {
    match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}

pub fn is_local(url: &Url) -> bool {
    host_of(url).is_some_and(|host| is_loopback(&host))
}

pub fn any_covers(hosts: &[String], url: &Url) -> bool {
    hosts.iter().flat_map(|host| Target::parse(host)).any(|target| target.covers(url))
}

pub fn require_allowed(record: &Record, url: &Url) -> Result<()> {
    if any_covers(&record.hosts, url) {
        return Ok(());
    }
    let (alias, host) = (&record.alias, &url[url::Position::BeforeHost..url::Position::AfterPort]);
    Err(match url.scheme() == "http" && !is_local(url) {
        true => refusal("plain-http", format!("{alias} is not sent to {host} in the clear. Use https")),
        false => {
            let way = ask_user(alias, format_args!("--target {host}"));
            refusal("host-not-allowed", format!("{alias} is not lent to {host}. {way}"))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(target: &str, url: &str) -> bool {
        Target::parse(target).is_ok_and(|target| Url::parse(url).is_ok_and(|url| target.covers(&url)))
    }

    #[test]
    fn a_target_covers_its_own_host_however_that_is_spelt() {
        for (target, url) in [
            ("API.example.com", "https://api.EXAMPLE.com:443/v1"),
            ("*.example.com", "https://a.b.example.com"),
            ("example.com:443", "https://example.com"),
            ("https://example.com/", "https://example.com/login"),
            ("localhost", "http://localhost:3000"),
            ("[::1]:80", "http://[::1]"),
            ("db.example.com", "postgres://shop@DB.example.com:5432/shop"),
        ] {
            assert!(covers(target, url), "{target} {url}");
        }
    }

    #[test]
    fn a_target_covers_no_lookalike_other_port_or_clear_text() {
        for (target, url) in [
            ("example.com", "https://example.com.evil.test"),
            ("example.com", "https://example.com@evil.test"),
            ("example.com", "https://www.example.com"),
            ("*.example.com", "https://badexample.com"),
            ("example.com", "https://example.com:8443"),
            ("example.com", "http://example.com"),
            ("localhost:3000", "http://localhost:3001"),
            ("https://localhost:3000", "http://localhost:3000"),
        ] {
            assert!(!covers(target, url), "{target} {url}");
        }
    }

    #[test]
    fn what_is_no_host_is_no_target() {
        for text in ["", "*", "*.com", "a.*.com", "example.com/v1", "me@example.com", "http://example.com", "a b"] {
            assert!(Target::parse(text).is_err(), "{text}");
        }
    }
}
