//! Tells which variables of the environment hold secrets. Judging them all took a tenth of a hook's time, so the
//! verdicts from the start of a session are kept.

use std::collections::HashMap;

use detect::Detector;

use super::cache::Cache;

type Tag = [u8; 8];
/// A variable's tag, and whether it holds a secret.
type Verdict = [u8; 9];

/// The variables that hold secrets, in order of name. With `renew`, each is judged anew and the verdicts are kept.
pub(super) fn secret_variables<'e>(
    cache: &Cache,
    detector: &Detector,
    environment: &'e [(String, String)],
    renew: bool,
) -> Vec<(&'e str, &'e str)> {
    let path = cache.path(concat!("environment ", env!("CARGO_PKG_VERSION")).as_bytes());
    let bytes = path.as_ref().filter(|_| !renew).and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    let unpack = |[tag @ .., is_secret]: &Verdict| (*tag, *is_secret != 0);
    let kept: HashMap<Tag, bool> = bytes.as_chunks().0.iter().map(unpack).collect();

    let (mut secrets, mut verdicts) = (Vec::new(), Vec::new());
    for (name, value) in environment {
        let tag: Tag = cache.tag([name.as_bytes(), value.as_bytes()].join(&0).as_slice());
        let is_secret = kept.get(&tag).copied().unwrap_or_else(|| detector.entry(name, value).is_some());
        verdicts.extend(tag.into_iter().chain([u8::from(is_secret)]));
        secrets.extend(is_secret.then_some((name.as_str(), value.as_str())));
    }
    if renew {
        cache.store(&path, verdicts);
    }
    secrets.sort_unstable();
    secrets
}
