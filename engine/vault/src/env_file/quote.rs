//! Writes a value so that bash reads it whole, and as many other loaders as any quoting allows.

use detect::Secret;

/// The value as it is to be written, and the loaders that will misread it.
pub(super) fn quoted(value: &str) -> (Secret, Option<&'static str>) {
    let (written, misread_by) = if value.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c)) {
        (value.to_owned(), None)
    } else if !value.contains('\'') {
        let misread_by = match value {
            _ if value.ends_with('\\') => Some("python-dotenv and Compose"),
            _ if value.contains("${") || value.contains(r"\\") => Some("python-dotenv"),
            _ => None,
        };
        (format!("'{value}'"), misread_by)
    } else if !value.contains(['"', '$', '`', '\\']) {
        (format!("\"{value}\""), None)
    } else {
        (format!("'{}'", value.replace('\'', r"'\''")), Some("dotenv libraries and Compose"))
    };
    (Secret::new(written), misread_by)
}
