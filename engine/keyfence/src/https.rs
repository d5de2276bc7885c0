//! The one set-up of the HTTP client.

use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};
use url::Url;

use crate::broker::target::is_local;

/// A client for `url` that follows no redirect, and takes any status for an answer. With no `authorities` it trusts
/// the public ones that are built in, whatever the environment says.
pub fn client(url: &Url, authorities: &[Certificate<'static>], patience: Duration) -> Agent {
    let roots = if authorities.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(authorities) };
    #[allow(deprecated, reason = "its successor needs a C toolchain that cannot build for every platform here")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    // A proxy sees only a tunnel of TLS.
    let proxy = Proxy::try_from_env().filter(|_| url.scheme() == "https" && !is_local(url));
    Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).build())
        .proxy(proxy)
        .max_redirects(0)
        .http_status_as_error(false)
        .allow_non_standard_methods(true)
        .timeout_global(Some(patience))
        .user_agent(concat!("keyfence/", env!("CARGO_PKG_VERSION")))
        .build()
        .into()
}

pub fn certificates(pem: &str) -> Vec<Certificate<'static>> {
    let certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    parse_pem(pem.as_bytes()).filter_map(certificate).collect()
}
