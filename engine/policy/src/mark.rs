//! Where data came from. Marks travel with it through a command, and decide what may happen where it ends.

use std::path::Path;
use std::rc::Rc;

use crate::stores::Store;
use crate::vocabulary::Words;

pub type Data = shell::Value<Mark>;

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub origin: Origin,
    /// It may hold no secret after all, so the user is asked where a sure one would be denied.
    pub doubtful: bool,
    /// It is still `NAME=value` lines, so that cutting off the values leaves no secret.
    pub pairs: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// A secret that is used by its name.
    Named(Rc<str>),
    /// A secret whose value stands in the command, and whether keyfence knew it before.
    Typed {
        name: Rc<str>,
        known: bool,
    },
    /// A variable that keyfence cannot see, whose name says that it is a secret.
    Suspect(Rc<str>),
    Store {
        path: Rc<Path>,
        store: &'static Store,
        remote: bool,
    },
    Environment {
        remote: bool,
    },
    /// The output of a command that prints a secret, and the hosts that the secret is for.
    Token {
        command: Rc<str>,
        hosts: Words,
    },
    /// What an earlier call copied.
    Copy(Rc<str>),
    /// A secret after encryption, which may be shown and stored.
    Sealed(Rc<str>),
    /// An ordinary file. Its content is looked at only if it is about to leave.
    File(Rc<Path>),
    Download,
    /// A variable that is not set, and so expands to nothing.
    Unset(Rc<str>),
    /// One of the paths that `*` gave for everything in this folder.
    AllOf(Rc<Path>),
}

impl From<Origin> for Mark {
    fn from(origin: Origin) -> Self {
        Self { origin, doubtful: false, pairs: false }
    }
}

impl Mark {
    pub fn is_secret(&self) -> bool {
        !matches!(
            self.origin,
            Origin::Sealed(_) | Origin::File(_) | Origin::Download | Origin::Unset(_) | Origin::AllOf(_)
        )
    }

    /// What it is, for a message.
    pub fn describe(&self) -> String {
        match &self.origin {
            Origin::Named(name) | Origin::Suspect(name) | Origin::Unset(name) => format!("the value of ${name}"),
            Origin::Typed { name, known: true } => format!("the value of {name}"),
            Origin::Typed { name, known: false } => format!("a new secret ({name})"),
            Origin::Store { path, store, .. } => format!("{} ({})", path.display(), store.what),
            Origin::Environment { .. } => "the environment, with the secrets in it".to_owned(),
            Origin::Token { command, .. } => format!("the secret that `{command}` prints"),
            Origin::Copy(of) => format!("a copy of {of}"),
            Origin::File(path) | Origin::AllOf(path) => path.display().to_string(),
            Origin::Sealed(of) => format!("an encrypted copy of {of}"),
            Origin::Download => "a download".to_owned(),
        }
    }
}

/// Unknown text from one origin.
pub fn from(origin: Origin) -> Data {
    Data::unknown(vec![origin.into()])
}

/// What a program makes of `data` when it keeps neither its lines nor its text.
pub fn transformed(data: &Data) -> Data {
    Data::unknown(data.marks.iter().map(|mark| Mark { pairs: false, ..mark.clone() }).collect())
}

pub fn is_downloaded(data: &Data) -> bool {
    data.marks.iter().any(|mark| mark.origin == Origin::Download)
}
