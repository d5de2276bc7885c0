//! What the classifier is asked about one message, and what its answers mean.

use std::ops::Range;
use std::path::PathBuf;

use detect::Outline;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// These keep a job well below the size of a pipe's buffer, so that handing it over never waits.
const MOST_SUBJECTS: usize = 12;
const MOST_NAMES: usize = 40;
/// The choice that says that no word names the service. No word has a space in it.
const NO_NAME: &str = "no word";

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub project: PathBuf,
    pub session: String,
    pub subjects: Vec<Subject>,
    message: String,
    names: Vec<String>,
}

/// A provisional record that the message has made.
#[derive(Serialize, Deserialize)]
pub struct Subject {
    pub alias: String,
    /// Its variable.
    pub name: String,
    /// Whether it is only guarded, and so may turn out to be no secret.
    pub is_candidate: bool,
    /// Whether nothing but its shape speaks for it.
    pub is_doubtful: bool,
    pub shape: String,
    #[serde(skip)]
    pub span: Range<usize>,
}

/// The answers about one subject.
pub struct Verdicts {
    /// How likely it is to be a credential.
    pub secret: Option<f64>,
    /// The word that names its service, and how sure that is.
    pub service: Option<(String, f64)>,
}

impl Job {
    /// `secrets` are the places of all the message's secrets, in order. `None` if there is nothing to ask.
    pub fn new(
        text: &str,
        mut subjects: Vec<Subject>,
        secrets: &[Range<usize>],
        project: PathBuf,
        session: String,
    ) -> Option<Self> {
        subjects.sort_by_key(|subject| subject.span.start);
        subjects.truncate(MOST_SUBJECTS);
        let ids: Vec<_> = (0..subjects.len()).map(id).collect();
        let marked: Vec<_> =
            subjects.iter().zip(&ids).map(|(subject, id)| (subject.span.clone(), id.as_str())).collect();
        let Outline { text: message, mut names } = Outline::of(text, &marked, secrets);
        names.truncate(MOST_NAMES);
        let has_question = subjects.iter().any(|subject| subject.is_doubtful || !names.is_empty());
        has_question.then_some(Self { project, session, subjects, message, names })
    }

    /// The request's `state` and `questions`.
    pub fn request(&self) -> Value {
        let options = self.names.iter().map(|name| (name.clone(), format!("The word \"{name}\" names it.").into()));
        let options: Map<_, _> = options.chain([(NO_NAME.into(), "No word of the message names it.".into())]).collect();
        let (mut candidates, mut questions) = (Vec::new(), Map::new());
        for (id, subject) in (0..).map(id).zip(&self.subjects) {
            if subject.is_doubtful {
                let instructions = format!(
                    "Is [{id}] a password, key or token that the writer is handing over, and not an identifier, a name or an ordinary word?"
                );
                questions.insert(id.clone(), json!({"type": "noul", "instructions": instructions}));
            }
            if !self.names.is_empty() {
                let instructions = format!("Which word names the service that [{id}] gives access to?");
                questions.insert(
                    format!("{id}_service"),
                    json!({"type": "choice", "instructions": instructions, "criteria": options}),
                );
            }
            candidates.push(json!({"id": id, "shape": subject.shape}));
        }
        json!({"state": {"message": self.message, "candidates": candidates}, "questions": questions})
    }

    /// One for each subject. An answer that is missing, out of range or no option that was offered counts as none.
    pub fn verdicts(&self, answers: &Value) -> Vec<Verdicts> {
        let probability = |number: &Value| number.as_f64().filter(|number| (0.0..=1.0).contains(number));
        let verdicts = |(id, subject): (String, &Subject)| {
            let choice = &answers[format!("{id}_service")];
            let name = self.names.iter().find(|name| choice["choice"] == **name).cloned();
            Verdicts {
                secret: probability(&answers[&id]["noul"]).filter(|_| subject.is_doubtful),
                service: name.zip(probability(&choice["confidence"])),
            }
        };
        (0..).map(id).zip(&self.subjects).map(verdicts).collect()
    }

    /// What the agent is told when there are no answers.
    pub fn failure(&self, error: &anyhow::Error) -> String {
        let names: Vec<_> = self.subjects.iter().map(|subject| subject.name.as_str()).collect();
        format!(
            "[keyfence] The classifier gave no answer: {error:#}. Still guarded, and usable by name: {}.",
            names.join(", ")
        )
    }
}

fn id(index: usize) -> String {
    format!("c{}", index + 1)
}
