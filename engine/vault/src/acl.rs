//! Windows' form of "owner-only": an access list with one entry, which inherits nothing.
#![allow(unsafe_code)]

use std::ffi::{OsStr, c_void};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    EXPLICIT_ACCESS_W, GetNamedSecurityInfoW, SE_FILE_OBJECT, SET_ACCESS, SetEntriesInAclW, SetNamedSecurityInfoW,
    TRUSTEE_IS_SID, TRUSTEE_W,
};
use windows_sys::Win32::Security::{
    ACL, DACL_SECURITY_INFORMATION, GetSecurityDescriptorControl, GetTokenInformation,
    PROTECTED_DACL_SECURITY_INFORMATION, SE_DACL_PROTECTED, SUB_CONTAINERS_AND_OBJECTS_INHERIT, TOKEN_QUERY,
    TOKEN_USER, TokenUser, UNPROTECTED_DACL_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::FILE_ALL_ACCESS;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Leaves a file, or a folder and all that will be made in it, to the current user alone.
pub(crate) fn restrict(path: &Path) -> io::Result<()> {
    // The user and not "the owner": what an elevated process makes is owned by the administrators.
    let mut user = [0_u64; 32];
    let (mut token, mut size, mut list) = (null_mut(), 0, null_mut());
    // SAFETY: `user` is aligned for a TOKEN_USER, has room for any SID, and outlives the entry that points into it.
    unsafe {
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let room = size_of_val(&user) as u32;
        succeeded(GetTokenInformation(token.as_raw_handle(), TokenUser, user.as_mut_ptr().cast(), room, &mut size))?;
        let sid = (*user.as_ptr().cast::<TOKEN_USER>()).User.Sid;
        let entry = EXPLICIT_ACCESS_W {
            grfAccessPermissions: FILE_ALL_ACCESS,
            grfAccessMode: SET_ACCESS,
            grfInheritance: SUB_CONTAINERS_AND_OBJECTS_INHERIT,
            Trustee: TRUSTEE_W { TrusteeForm: TRUSTEE_IS_SID, ptstrName: sid.cast(), ..TRUSTEE_W::default() },
        };
        no_error(SetEntriesInAclW(1, &entry, null(), &mut list))?;
        let _list = Allocation(list.cast());
        set_list(path, list, true)
    }
}

/// Gives the file that is to replace `from` its access list.
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let (from, none) = (wide(from.as_os_str()), null_mut());
    let (mut list, mut descriptor, mut control, mut revision) = (null_mut(), null_mut(), 0, 0);
    // SAFETY: `list` points into `descriptor`, which is freed after its last use.
    unsafe {
        let what = DACL_SECURITY_INFORMATION;
        no_error(GetNamedSecurityInfoW(
            from.as_ptr(),
            SE_FILE_OBJECT,
            what,
            none,
            none,
            &mut list,
            null_mut(),
            &mut descriptor,
        ))?;
        let _descriptor = Allocation(descriptor);
        succeeded(GetSecurityDescriptorControl(descriptor, &mut control, &mut revision))?;
        set_list(to, list, control & SE_DACL_PROTECTED != 0)
    }
}

/// # Safety
/// `list` is a valid access list, or null.
unsafe fn set_list(path: &Path, list: *const ACL, inherits_nothing: bool) -> io::Result<()> {
    let inheritance =
        if inherits_nothing { PROTECTED_DACL_SECURITY_INFORMATION } else { UNPROTECTED_DACL_SECURITY_INFORMATION };
    let (path, what) = (wide(path.as_os_str()), DACL_SECURITY_INFORMATION | inheritance);
    // SAFETY: the path ends in a zero, and the caller answers for the list.
    no_error(unsafe {
        SetNamedSecurityInfoW(path.as_ptr(), SE_FILE_OBJECT, what, null_mut(), null_mut(), list, null())
    })
}

/// Memory that the system handed out.
struct Allocation(*mut c_void);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it came from LocalAlloc, and nothing else frees it.
        unsafe { LocalFree(self.0) };
    }
}

fn wide(text: &OsStr) -> Vec<u16> {
    text.encode_wide().chain([0]).collect()
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn no_error(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code as i32)) }
}
