//! The host that an operand names, and whether a secret may go there.

use std::net::IpAddr;

use url::{Host, Url};

/// Where a command sends data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// In lower case. A program's own service may be a pattern, such as `*.amazonaws.com`.
    Host(String),
    /// The address is this secret, as a connection string is.
    Secret(String),
    Unknown,
}

/// The host of a URL or of `[user@]host[:port][/path]`.
pub fn parse(text: &str) -> Destination {
    let rest = text.split_once("://").filter(|(scheme, _)| is_scheme(scheme)).map_or(text, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    // Clients disagree about a backslash here, and so about which side of it is the host.
    if authority.contains('\\') {
        return Destination::Unknown;
    }
    let address = authority.rsplit('@').next().unwrap_or(authority);
    if address.starts_with(':') || address.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()) {
        return Destination::Host("localhost".to_owned());
    }
    let host =
        address.split_inclusive(']').next().filter(|host| host.starts_with('[')).or_else(|| address.split(':').next());
    match host
        .filter(|host| !host.contains(['$', '{', '*']))
        .and_then(|host| Url::parse(&format!("http://{host}")).ok())
    {
        Some(url) => match url.host() {
            Some(Host::Domain(name)) => Destination::Host(name.trim_end_matches('.').to_owned()),
            Some(Host::Ipv4(address)) => Destination::Host(address.to_string()),
            Some(Host::Ipv6(address)) => Destination::Host(address.to_string()),
            None => Destination::Unknown,
        },
        None => Destination::Unknown,
    }
}

fn is_scheme(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | ':'))
}

pub fn is_url(text: &str) -> bool {
    text.split_once("://")
        .is_some_and(|(scheme, _)| !scheme.is_empty() && is_scheme(scheme) && !scheme.starts_with("file"))
}

pub fn is_loopback(host: &str) -> bool {
    let is_local = |address: IpAddr| address.is_loopback() || address.is_unspecified();
    host == "localhost" || host.ends_with(".localhost") || host.parse().is_ok_and(is_local)
}

/// Whether `allowed`, a host or `*.domain`, takes in `host`.
pub fn covers(allowed: &str, host: &str) -> bool {
    let below =
        |domain: &str, name: &str| name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let allowed = allowed.to_ascii_lowercase();
    allowed == host
        || allowed.strip_prefix("*.").is_some_and(|domain| below(domain, host))
        || host.strip_prefix("*.").is_some_and(|domain| below(domain, &allowed))
}
