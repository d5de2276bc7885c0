//! Words to absolute paths, and how paths compare, in the spellings of every platform.

use std::path::{Path, PathBuf};

/// The absolute path that `text` names from `folder`, with `.` and `..` folded. `windows` makes `\` a separator.
pub fn resolve(folder: &Path, text: &str, windows: bool) -> PathBuf {
    let windows = windows || cfg!(windows) || has_drive(text);
    let mut text = if windows { text.replace('\\', "/") } else { text.to_owned() };
    if windows {
        text = text.trim_start_matches("//?/").trim_start_matches("//./").trim_end_matches("::$DATA").to_owned();
    }
    // Git Bash spells C:/Users as /c/Users.
    if cfg!(windows)
        && matches!(text.as_bytes(), [b'/', drive] | [b'/', drive, b'/', ..] if drive.is_ascii_alphabetic())
    {
        text = format!("{}:{}", &text[1..2], &text[2..]);
    }
    if !text.starts_with('/') && !has_drive(&text) {
        let folder = folder.to_string_lossy();
        text = format!("{}/{text}", if cfg!(windows) { folder.replace('\\', "/").into() } else { folder });
    }
    let share = usize::from(cfg!(windows) && text.starts_with("//"));
    let (root, rest) = text.split_at(if has_drive(&text) { 2 } else { share });
    let mut components = Vec::new();
    for component in rest.split('/') {
        match component {
            "" | "." => {}
            ".." => _ = components.pop(),
            // Windows drops these from the end of a name.
            name if cfg!(windows) => components.push(name.trim_end_matches(['.', ' '])),
            name => components.push(name),
        }
    }
    format!("{root}/{}", components.join("/")).into()
}

pub fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [drive, b':'] | [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

/// Case is folded everywhere, since the usual file systems of macOS and Windows fold it.
pub fn folded(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/").to_ascii_lowercase()
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    folded(path)
        .strip_prefix(folded(folder).trim_end_matches('/'))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The last component of a path in either spelling.
pub fn last_name(text: &str) -> &str {
    text.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(text)
}

pub fn file_name(path: &Path) -> String {
    last_name(&path.to_string_lossy()).to_owned()
}
