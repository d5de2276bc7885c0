//! Undoes a false capture for good.

use anyhow::{Context, Result, bail};
use detect::{Confidence, Role, Secret};
use vault::log::{Event, Line};
use vault::{Access, Aliases, EnvFile, Field, Kind, Origin, Record, Standing, Watch, Writer};

use super::{Fence, What};

impl Fence {
    /// The name in a prompt that is nothing but `keyfence allow NAME`.
    pub fn allow_request(prompt: &str) -> Option<&str> {
        match prompt.split_whitespace().take(4).collect::<Vec<_>>()[..] {
            ["keyfence", "allow", name] => Some(name),
            _ => None,
        }
    }

    /// Declares the value called `name` to be no secret. Only a terminal may do so for one in a provider's format.
    pub fn allow(&mut self, name: &str, is_from_terminal: bool) -> Result<String> {
        let name = name.trim_matches(['⟨', '⟩', '$']);
        let entry = self.known.named(name).filter(vault::Entry::is_secret);
        let entry = entry.context("no secret of this project has that name. `keyfence secret list` shows them")?;
        if matches!(entry.standing, Standing::Brokered | Standing::Revoked) {
            bail!("{name} was added or revoked by hand. `keyfence secret remove` on a terminal removes it");
        }
        if entry.confidence == Some(Confidence::Certain) && !is_from_terminal {
            bail!(
                "{name} has a provider's format. If it is really no secret, run `keyfence allow {name}` on a terminal"
            );
        }
        let value = self.value_of(&entry)?.with_context(|| format!("{name} is no longer in any file or record"))?;
        // The password of a URL is guarded alone, and would still be masked.
        let parts = self.spot_known(value.expose(), Watch::AtExits).into_iter().filter_map(|spot| match spot.what {
            What::Known(part)
                if part.id != entry.id
                    && part.standing == Standing::Own
                    && part.confidence < Some(Confidence::Certain) =>
            {
                self.value_of(&part).ok()?
            }
            _ => None,
        });
        let values: Vec<_> = [value.clone()].into_iter().chain(parts).collect();
        let copies = self
            .store()
            .update(|records| values.iter().flat_map(|value| allow_value(records, value)).collect::<Vec<_>>())?;
        for path in copies {
            let (writer, mut env) = (Writer::of_user_files(&self.places)?, EnvFile::read_or_new(&path)?);
            if env.get(name).is_some_and(|line| line.value == value) {
                env.remove(name);
                env.file.save(&writer, Access::AsItWas)?;
            }
        }
        self.log(Line::new(Event::Changed, "allow", vec![name.into()]));
        self.refresh(None)?;
        Ok(format!("{name} is no secret, and will not be masked or stopped again. Send its text anew if it is needed."))
    }
}

/// Moves a value from its records to one that marks it as allowed. Returns the files that keyfence copied it to.
pub fn allow_value(records: &mut Vec<Record>, value: &Secret) -> Vec<std::path::PathBuf> {
    let mut copies = Vec::new();
    records.retain_mut(|record| {
        if !record.holds(value) {
            return true;
        }
        copies.extend(record.places.iter().filter(|_| record.origin == Origin::Prompt).cloned());
        record.fields.iter_mut().for_each(|field| field.versions.retain(|version| version.value != *value));
        record.fields.retain(|field| !field.versions.is_empty());
        record.fields.iter().any(Field::is_secret)
    });
    let mut record = Record::new(Aliases::of(records).give("allowed/value"), Kind::Allowed, Origin::Terminal);
    record.add_field(Field::new(Role::Token, None, Confidence::Candidate, value.clone()));
    records.push(record);
    copies
}
