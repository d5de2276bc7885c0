//! Seals values with XChaCha20-Poly1305, and authenticates whole files with HMAC-SHA256.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use detect::Secret;
use hmac::{Hmac, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::{Error, Result};

/// A value as it is stored: its nonce and its ciphertext, in base64.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sealed(String);

pub(crate) fn random<const LENGTH: usize>() -> Result<[u8; LENGTH]> {
    let mut bytes = [0; LENGTH];
    getrandom::fill(&mut bytes).map_err(|_| Error::NoRandomness)?;
    Ok(bytes)
}

/// The HMAC of `message`. It also derives one key from another.
pub(crate) fn mac(key: &[u8; 32], message: &[u8]) -> [u8; 32] {
    let mut block = [0; 64];
    block[..32].copy_from_slice(key);
    <Hmac<Sha256> as hmac::KeyInit>::new(&block.into()).chain_update(message).finalize().into_bytes().into()
}

pub(crate) struct Cipher(XChaCha20Poly1305);

impl Cipher {
    pub fn new(key: [u8; 32]) -> Self {
        Self(XChaCha20Poly1305::new(&key.into()))
    }

    /// `place` is bound to the value, which opens nowhere else.
    pub fn seal(&self, value: &Secret, place: &str) -> Result<Sealed> {
        let nonce: [u8; 24] = random()?;
        let payload = Payload { msg: value.expose().as_bytes(), aad: place.as_bytes() };
        let ciphertext = self.0.encrypt(&nonce.into(), payload).map_err(|_| Error::NoRandomness)?;
        Ok(Sealed(STANDARD.encode([&nonce, &ciphertext[..]].concat())))
    }

    pub fn open(&self, sealed: &Sealed, place: &str) -> Option<Secret> {
        let bytes = STANDARD.decode(&sealed.0).ok()?;
        let (nonce, msg) = bytes.split_first_chunk::<24>()?;
        let value = self.0.decrypt(&(*nonce).into(), Payload { msg, aad: place.as_bytes() }).ok()?;
        String::from_utf8(value).ok().map(Secret::new)
    }
}
