//! Windows' form of "owner-only": an access list with one entry, which inherits nothing.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    EXPLICIT_ACCESS_W, GetNamedSecurityInfoW, SE_FILE_OBJECT, SET_ACCESS, SetEntriesInAclW, TRUSTEE_IS_SID, TRUSTEE_W,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetTokenInformation, InitializeSecurityDescriptor, SE_DACL_PROTECTED,
    SECURITY_DESCRIPTOR, SUB_CONTAINERS_AND_OBJECTS_INHERIT, SetFileSecurityW, SetSecurityDescriptorControl,
    SetSecurityDescriptorDacl, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::FILE_ALL_ACCESS;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

const DESCRIPTOR_REVISION: u32 = 1;

/// Leaves a file, or an empty folder and all that will be made in it, to the current user alone.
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
        let mut descriptor = SECURITY_DESCRIPTOR::default();
        let descriptor = (&raw mut descriptor).cast();
        succeeded(InitializeSecurityDescriptor(descriptor, DESCRIPTOR_REVISION))?;
        succeeded(SetSecurityDescriptorDacl(descriptor, 1, list, 0))?;
        succeeded(SetSecurityDescriptorControl(descriptor, SE_DACL_PROTECTED, SE_DACL_PROTECTED))?;
        succeeded(SetFileSecurityW(wide(path).as_ptr(), DACL_SECURITY_INFORMATION, descriptor))
    }
}

/// Gives the file that is to replace `from` its access list.
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let (from, what, mut descriptor) = (wide(from), DACL_SECURITY_INFORMATION, null_mut());
    let (no_sid, no_list) = (null_mut(), null_mut());
    // SAFETY: the paths end in a zero, and `descriptor` is freed after its last use.
    unsafe {
        no_error(GetNamedSecurityInfoW(
            from.as_ptr(),
            SE_FILE_OBJECT,
            what,
            no_sid,
            no_sid,
            no_list,
            no_list,
            &mut descriptor,
        ))?;
        let _descriptor = Allocation(descriptor);
        succeeded(SetFileSecurityW(wide(to).as_ptr(), what, descriptor))
    }
}

/// Memory that the system handed out.
struct Allocation(*mut c_void);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it came from LocalAlloc, and nothing else frees it.
        unsafe { LocalFree(self.0) };
    }
}

fn wide(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn no_error(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code as i32)) }
}
