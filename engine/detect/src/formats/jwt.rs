//! What a JSON Web Token says about itself.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use matcher::{Formats, Kind};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Rule;
use super::tables::FORMATS;

const SAMPLE_KEYS: [&str; 4] = ["secret", "shhhhh", "your-256-bit-secret", "a-string-secret-at-least-256-bits-long"];

/// When a JSON Web Token expires, in seconds since 1970. `None` if it is no such token, or never expires.
pub fn jwt_expiry(token: &str) -> Option<i64> {
    Some(claims(token)?.get("exp")?.as_f64()? as i64)
}

/// The rule that knows this token's issuer. Of several, the one that asks the most of it.
pub fn rule_by_claims<'d>(formats: &'d Formats, token: &str) -> Option<Rule<'d>> {
    let claims = claims(token)?;
    let holds = |pair: &str| {
        pair.split_once('=')
            .is_some_and(|(name, text)| claims.get(name).is_some_and(|claim| claim.to_string().contains(text)))
    };
    let rules = Rule::of_kind(&FORMATS, Kind::Claims).chain(Rule::of_kind(formats, Kind::Claims));
    rules.filter(|(_, pairs)| pairs.split(' ').all(holds)).max_by_key(|(_, pairs)| pairs.len()).map(|(rule, _)| rule)
}

/// Whether the token was signed with a key that manuals use, so that anyone could have made it.
pub fn is_sample(token: &str) -> bool {
    let Some((signed, signature)) = token.strip_prefix("eyJ").and(token.rsplit_once('.')) else { return false };
    let Ok(signature) = URL_SAFE_NO_PAD.decode(signature) else { return false };
    signature.len() == Sha256::output_size()
        && SAMPLE_KEYS
            .iter()
            .filter_map(|key| Hmac::<Sha256>::new_from_slice(key.as_bytes()).ok())
            .any(|mac| mac.chain_update(signed).verify_slice(&signature).is_ok())
}

fn claims(token: &str) -> Option<Value> {
    let payload = token.strip_prefix('e')?.split('.').nth(1)?;
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload.trim_end_matches('=')).ok()?).ok()
}
