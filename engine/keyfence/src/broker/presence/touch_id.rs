//! Presence through LocalAuthentication: Touch ID, a watch or the account's password.

use std::ffi::CString;
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use block2::RcBlock;
use objc2::msg_send;
use objc2::rc::Retained;
use objc2::runtime::{AnyClass, AnyObject, Bool};

use super::Pinned;

pub const NAME: &str = "Touch ID";

/// Loaded here and not linked, or every hook would load it.
const FRAMEWORK: &str = "/System/Library/Frameworks/LocalAuthentication.framework/LocalAuthentication";
/// `LAPolicyDeviceOwnerAuthentication`.
const DEVICE_OWNER: isize = 2;

#[allow(unsafe_code)]
pub fn ask(reason: &str, _pinned: &Pinned) -> Result<bool> {
    // SAFETY: it is the system's own framework, and is never unloaded.
    std::mem::forget(unsafe { libloading::Library::new(FRAMEWORK) }?);
    let class = |name| AnyClass::get(name).context("this macOS lacks LocalAuthentication");
    let (contexts, strings, reason) = (class(c"LAContext")?, class(c"NSString")?, CString::new(reason)?);
    let (sender, receiver) = mpsc::channel();
    let reply = RcBlock::new(move |agreed: Bool, _error: *mut AnyObject| _ = sender.send(agreed.as_bool()));
    // SAFETY: the selectors and their types are those of LAContext.h and NSString.h, the error may be null, and the
    // context lives until its reply has come.
    unsafe {
        let context: Retained<AnyObject> = msg_send![contexts, new];
        let no_error = std::ptr::null_mut::<*mut AnyObject>();
        let is_possible: bool = msg_send![&*context, canEvaluatePolicy: DEVICE_OWNER, error: no_error];
        ensure!(is_possible, "this session cannot show its dialog");
        let reason: Retained<AnyObject> = msg_send![strings, stringWithUTF8String: reason.as_ptr()];
        let () = msg_send![&*context, evaluatePolicy: DEVICE_OWNER, localizedReason: &*reason, reply: &*reply];
        Ok(receiver.recv()?)
    }
}
