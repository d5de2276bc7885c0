//! Presence through Windows Hello: a face, a fingerprint or a PIN.

use anyhow::{Result, bail};
use windows::Security::Credentials::UI::{UserConsentVerificationResult as Answer, UserConsentVerifier};

use super::Pinned;

pub const NAME: &str = "Windows Hello";

pub fn ask(reason: &str, _pinned: &Pinned) -> Result<bool> {
    match UserConsentVerifier::RequestVerificationAsync(&format!("keyfence wants to {reason}").into())?.join()? {
        Answer::Verified => Ok(true),
        Answer::Canceled | Answer::RetriesExhausted => Ok(false),
        _ => bail!("it is not set up, or is busy"),
    }
}
