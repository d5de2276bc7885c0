//! The call to TypeSafe's API: where it goes, its key, and when it is tried again.

use std::env;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use detect::Secret;
use policy::config::{Authority, Layers};
use serde_json::Value;
use ureq::http::HeaderMap;
use url::Url;
use vault::{Places, TextFile};

use crate::broker::target::is_local;
use crate::fence::Fence;
use crate::https;

const KEY_FILE: &str = ".config/typesafe/api-key";
const DEFAULT_MODEL: &str = "jev-latest";
const PATIENCE: Duration = Duration::from_secs(10);
const RETRIES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LARGEST_ANSWER: u64 = 1 << 20;

/// The `answers` to a request. An error never holds a response's body, which can echo the request.
pub fn ask(fence: &Fence, request: &Value) -> Result<Value> {
    let (url, key) = (endpoint(&fence.places)?, key(&fence.places)?);
    let mut body = request.clone();
    body["model"] = env::var("TYPESAFE_DEFAULT_MODEL").as_deref().unwrap_or(DEFAULT_MODEL).into();
    let (started, allowed) = (Instant::now(), Duration::from_millis(fence.config.jev.job_timeout_ms));
    let left = || allowed.saturating_sub(started.elapsed());
    let mut attempt = 0;
    loop {
        let post = https::client(&url, &[], PATIENCE.min(left())).post(url.as_str());
        let post = post.header("authorization", format!("Bearer {}", key.expose())).content_type("application/json");
        let (fault, pause) = match post.send(body.to_string()) {
            Ok(mut response) if response.status().is_success() => {
                let text = response.body_mut().with_config().limit(LARGEST_ANSWER).read_to_string();
                let answers = text
                    .ok()
                    .and_then(|text| serde_json::from_str::<Value>(&text).ok())
                    .map(|mut json| json.get_mut("answers").map(Value::take));
                return answers.flatten().filter(Value::is_object).context("its answer cannot be read");
            }
            Ok(response) => {
                let fault = anyhow!("it answered with status {}", response.status().as_u16());
                if !matches!(response.status().as_u16(), 408 | 429 | 500..) {
                    return Err(fault);
                }
                (fault, asked_pause(response.headers()))
            }
            Err(ureq::Error::Timeout(_)) => (anyhow!("it did not answer in time"), None),
            Err(_) => (anyhow!("it cannot be reached"), None),
        };
        let pause = pause.unwrap_or(FIRST_PAUSE * (1 << attempt));
        if attempt == RETRIES || pause >= left() {
            return Err(fault);
        }
        sleep(pause);
        attempt += 1;
    }
}

fn asked_pause(headers: &HeaderMap) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<f64>().ok();
    let seconds =
        number("retry-after-ms").map(|milliseconds| milliseconds / 1000.0).or_else(|| number("retry-after"))?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// Only the user's own file can send a message to another host. A project can set a hook's environment, so the SDK's
/// variable may name this machine alone.
fn endpoint(places: &Places) -> Result<Url> {
    let mut own = Layers::default();
    if let Ok(file) = TextFile::read(&places.config_file) {
        own.apply("", &file.text, Authority::Full);
    }
    let variable = env::var("TYPESAFE_BASE_URL").ok().filter(|base| Url::parse(base).is_ok_and(|url| is_local(&url)));
    let base = variable.unwrap_or(own.config.jev.base_url);
    let url = Url::parse(&format!("{}/v1/systemone", base.trim_end_matches('/'))).context("jev.baseUrl is no URL")?;
    if url.scheme() != "https" && !is_local(&url) {
        bail!("jev.baseUrl must start with https://");
    }
    Ok(url)
}

fn key(places: &Places) -> Result<Secret> {
    let from_file = || TextFile::read(&places.home.join(KEY_FILE)).ok().map(|file| file.text);
    let key = env::var("TYPESAFE_API_KEY").ok().filter(|key| !key.trim().is_empty()).or_else(from_file);
    let key = key.map(|key| Secret::new(key.trim())).filter(|key| !key.expose().is_empty());
    let key = key.with_context(|| format!("there is no key in TYPESAFE_API_KEY or ~/{KEY_FILE}"))?;
    if !key.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
        bail!("its key must be one word, with nothing else in ~/{KEY_FILE}");
    }
    Ok(key)
}
