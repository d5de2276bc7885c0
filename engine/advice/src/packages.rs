//! Tells where a package, or the registry of one, comes from.

use crate::tables::KNOWN_REGISTRIES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Any,
    /// An archive at an address, with no hash to hold it to.
    Url,
    /// A repository, with neither a commit nor a version tag.
    UnpinnedGit,
    /// A registry that is not well known, or one that is reached without TLS.
    UnknownRegistry,
}

impl Source {
    pub fn fits(self, spec: &str) -> bool {
        let spec = spec.trim();
        match self {
            Self::Any => true,
            Self::Url => !is_git(spec) && is_foreign(spec) && !spec.contains("sha256") && !spec.contains("sha512"),
            Self::UnpinnedGit => is_git(spec) && !is_pinned(spec),
            Self::UnknownRegistry => is_foreign(spec),
        }
    }
}

fn is_git(spec: &str) -> bool {
    let has_host = spec.contains("://") || spec.contains("git@");
    let repository = spec.split('#').next().unwrap_or(spec);
    let on_forge = ["://github.com/", "://gitlab.com/"].iter().filter_map(|forge| repository.split_once(forge));
    ["git+", "git://", "git@", "github:", "gitlab:", "bitbucket:"].iter().any(|mark| spec.contains(mark))
        && !spec.contains("git+file:")
        || (has_host && (repository.ends_with(".git") || spec.contains(".git@")))
        || on_forge.into_iter().any(|(_, path)| path.trim_end_matches('/').matches('/').count() == 1)
}

/// Whether a commit or a version follows a `#` or an `@`.
pub fn is_pinned(spec: &str) -> bool {
    spec.split(['#', '@']).skip(1).any(|tail| {
        let reference = tail.split([' ', '&', '"', '\'', ';', '\n']).next().unwrap_or(tail);
        let version = reference.trim_start_matches(|c: char| !c.is_ascii_digit());
        let is_version =
            version.split('.').take(2).filter(|part| part.starts_with(|c: char| c.is_ascii_digit())).count() == 2;
        (reference.len() >= 7 && reference.bytes().all(|byte| byte.is_ascii_hexdigit()))
            || (is_version && !reference.contains('/'))
    })
}

/// Whether `text` holds an address that is neither this machine's nor a well-known registry's over TLS.
fn is_foreign(text: &str) -> bool {
    text.match_indices("://").any(|(at, _)| {
        let authority = text[at + 3..].split(['/', ' ', '"', '\'', ',', '\n']).next().unwrap_or_default();
        let host = authority
            .rsplit('@')
            .next()
            .unwrap_or(authority)
            .split(':')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        let is_local = matches!(host.as_str(), "" | "localhost" | "127.0.0.1") || host.starts_with('$');
        !is_local && (text[..at].ends_with("http") || !KNOWN_REGISTRIES.fits(&host))
    })
}
