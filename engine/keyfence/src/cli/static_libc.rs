//! Keeps a statically linked glibc from loading the machine's name service modules.

use std::ffi::{c_char, c_int};

/// Those modules are built for the machine's own glibc, and crash in another. Files and DNS are built in.
#[allow(unsafe_code)]
pub fn use_built_in_name_services() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings that live for ever, and no other thread has started.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}
