//! Turns a regular expression into plain sequences of steps, one for each way through its alternatives.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use crate::{ByteSet, Case, Step};

const MAX_SEQUENCES: usize = 256;
const MAX_STEPS: usize = 256;
/// The most bytes that may stand before a pattern's keyword.
const MAX_LEAD: usize = 512;
const MAX_KEYWORDS: usize = 160;
const KEYWORD_LEN: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("{0}")]
    Syntax(String),
    #[error("it has more than {MAX_SEQUENCES} alternatives or {MAX_STEPS} parts")]
    TooLarge,
    #[error("only a single character or a class may be repeated without limit, not a group")]
    UnboundedGroup,
    #[error("it must be ASCII, and must not match empty text")]
    Unusable,
    #[error("it needs three fixed characters in a row, or `near` with the provider's name")]
    NoKeyword,
}

/// Every sequence of steps that the pattern allows. Assertions such as `\b` are dropped: a token has edges anyway.
pub fn compile(pattern: &str) -> Result<Vec<Vec<Step>>, PatternError> {
    let hir = ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern).map_err(|error| {
        // The full message quotes the pattern, and a user's pattern may hold a value.
        PatternError::Syntax(error.to_string().lines().last().unwrap_or_default().replace("error: ", ""))
    })?;
    let mut sequences = expand(&hir, false)?;
    for steps in &mut sequences {
        if !steps.iter().any(|step| step.secret) {
            steps.iter_mut().for_each(|step| step.secret = true);
        }
        if !steps.iter().any(|step| step.secret && step.min > 0) || steps.iter().any(|step| step.set.0 == [0; 2]) {
            return Err(PatternError::Unusable);
        }
    }
    Ok(sequences)
}

fn expand(hir: &Hir, secret: bool) -> Result<Vec<Vec<Step>>, PatternError> {
    let one = |set| Step { set, min: 1, max: 1, secret };
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Ok(vec![vec![]]),
        HirKind::Literal(bytes) => Ok(vec![bytes.0.iter().map(|&byte| one(ByteSet::from_iter([byte]))).collect()]),
        HirKind::Class(class) => {
            let bytes = match class {
                Class::Bytes(class) => class.clone(),
                Class::Unicode(class) => class.to_byte_class().ok_or(PatternError::Unusable)?,
            };
            Ok(vec![vec![one(bytes.iter().flat_map(|range| range.start()..=range.end()).collect())]])
        }
        HirKind::Capture(group) => expand(&group.sub, secret || group.name.as_deref() == Some("secret")),
        HirKind::Concat(parts) => {
            parts.iter().try_fold(vec![vec![]], |heads, part| join(&heads, &expand(part, secret)?))
        }
        HirKind::Alternation(branches) => {
            let branches: Result<Vec<_>, _> = branches.iter().map(|branch| expand(branch, secret)).collect();
            join(&[vec![]], &branches?.concat())
        }
        HirKind::Repetition(repetition) => repeat(repetition, &expand(&repetition.sub, secret)?),
    }
}

fn repeat(repetition: &Repetition, body: &[Vec<Step>]) -> Result<Vec<Vec<Step>>, PatternError> {
    let count = |count: u32| u16::try_from(count).map_err(|_| PatternError::TooLarge);
    if let [only] = body
        && let [step @ Step { min: 1, max: 1, .. }] = only[..]
    {
        let max = repetition.max.map_or(Ok(Step::UNBOUNDED), count)?;
        return Ok(vec![vec![Step { min: count(repetition.min)?, max, ..step }]]);
    }
    let max = count(repetition.max.ok_or(PatternError::UnboundedGroup)?)?;
    let (mut all, mut repeated) = (Vec::new(), vec![vec![]]);
    for times in 0..=max {
        if times > 0 {
            repeated = join(&repeated, body)?;
        }
        if u32::from(times) >= repetition.min {
            all = join(&[vec![]], &[repeated.clone(), all].concat())?;
        }
    }
    Ok(all)
}

fn join(heads: &[Vec<Step>], tails: &[Vec<Step>]) -> Result<Vec<Vec<Step>>, PatternError> {
    let longest = |sequences: &[Vec<Step>]| sequences.iter().map(Vec::len).max().unwrap_or(0);
    if heads.len() * tails.len() > MAX_SEQUENCES || longest(heads) + longest(tails) > MAX_STEPS {
        return Err(PatternError::TooLarge);
    }
    Ok(heads.iter().flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat())).collect())
}

/// Where to look for a sequence: the step, and the words of which one must stand there.
pub struct Anchor {
    pub step: usize,
    pub words: Vec<Vec<u8>>,
    pub case: Case,
}

/// The longest fixed text of a sequence, or failing that its three narrowest characters, spelled out in every way.
pub fn anchor(steps: &[Step]) -> Result<Anchor, PatternError> {
    let mut lead = 0;
    let reachable = steps.iter().take_while(|step| {
        let within = lead <= MAX_LEAD;
        lead += usize::from(step.max);
        within
    });
    (0..reachable.count())
        .filter_map(|at| anchor_at(steps, at))
        .min_by_key(|anchor| (anchor.words.len(), usize::MAX - anchor.words[0].len()))
        .ok_or(PatternError::NoKeyword)
}

fn anchor_at(steps: &[Step], step: usize) -> Option<Anchor> {
    let steps = &steps[step..];
    let fixed = steps.iter().position(|step| step.min != step.max).map_or(steps.len(), |at| at + 1);
    let (mut words, mut case) = (vec![Vec::new()], Case::Exact);
    for mut set in steps[..fixed].iter().flat_map(|step| std::iter::repeat_n(step.set, step.min.into())) {
        if set.is_literal() && set.bytes().count() == 2 {
            (set, case) = (set.bytes().take(1).collect(), Case::Any);
        } else if words[0].len() >= KEYWORD_LEN && !set.is_literal() {
            // Three small letters are in many words, so a fourth is worth spelling out.
            let is_common =
                matches!(&words[..], [word] if word.len() == KEYWORD_LEN && word.iter().all(u8::is_ascii_lowercase));
            if !is_common || set.bytes().count() > 16 {
                break;
            }
        }
        words = words.iter().flat_map(|word| set.bytes().map(move |byte| [&word[..], &[byte]].concat())).collect();
        if words.len() > MAX_KEYWORDS {
            return None;
        }
    }
    (words[0].len() >= KEYWORD_LEN).then_some(Anchor { step, words, case })
}
