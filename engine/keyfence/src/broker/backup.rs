//! The vault as one age file under a passphrase, which `age --decrypt` can open too.

use std::collections::HashSet;

use age::{DecryptError, scrypt};
use anyhow::{Result, anyhow, ensure};
use detect::Secret;
use serde::{Deserialize, Serialize};
use vault::{Aliases, Record};

const FORMAT: u32 = 1;
/// age's own choice. Left to itself the crate would go by this machine's speed, and a slower one would refuse the file.
const WORK_FACTOR: u8 = 18;
/// Takes 4 GiB to open.
const MOST_WORK: u8 = 22;

#[derive(Serialize, Deserialize)]
struct Backup {
    format: u32,
    records: Vec<Record<String>>,
}

pub fn seal(records: &[Record], passphrase: &Secret) -> Result<Vec<u8>> {
    let plain = |record: &Record| record.map(|value, _| Ok(value.expose().to_owned()));
    let backup = Backup { format: FORMAT, records: records.iter().map(plain).collect::<Result<_, _>>()? };
    let mut recipient = scrypt::Recipient::new(passphrase.expose().into());
    recipient.set_work_factor(WORK_FACTOR);
    Ok(age::encrypt(&recipient, Secret::new(serde_json::to_string(&backup)?).expose().as_bytes())?)
}

pub fn require_age_file(bytes: &[u8]) -> Result<()> {
    let is_one = age::Decryptor::new(bytes).is_ok_and(|file| file.is_scrypt());
    ensure!(is_one, "it is no age file with a passphrase, or its start is damaged");
    Ok(())
}

pub fn open(bytes: &[u8], passphrase: &Secret) -> Result<Vec<Record>> {
    let mut identity = scrypt::Identity::new(passphrase.expose().into());
    identity.set_max_work_factor(MOST_WORK);
    let plain = age::decrypt(&identity, bytes).map_err(|error| match error {
        DecryptError::DecryptionFailed | DecryptError::NoMatchingKeys => anyhow!("the passphrase is wrong"),
        _ => anyhow!("it is damaged or cut short"),
    })?;
    // serde's message could quote a value.
    let backup: Backup = serde_json::from_slice(&plain).map_err(|_| anyhow!("it holds no keyfence backup"))?;
    ensure!(backup.format == FORMAT, "a newer keyfence wrote it. Update keyfence");
    let secret = |record: &Record<String>| record.map(|value, _| Ok(Secret::new(value)));
    Ok(backup.records.iter().map(secret).collect::<Result<_, _>>()?)
}

/// Adds each record that has a value which the vault lacks, and changes none that is there. Returns their aliases.
pub fn merge(records: &mut Vec<Record>, restored: Vec<Record>) -> Vec<String> {
    fn values(record: &Record) -> impl Iterator<Item = &Secret> {
        record.fields.iter().flat_map(|field| &field.versions).map(|version| &version.value)
    }
    let present: HashSet<_> = records.iter().flat_map(values).cloned().collect();
    let (mut aliases, first) = (Aliases::of(records), records.len());
    let missing = restored.into_iter().filter(|record| !values(record).all(|value| present.contains(value)));
    records.extend(missing.map(|record| Record { alias: aliases.give(&record.alias), ..record }));
    records[first..].iter().map(|record| record.alias.clone()).collect()
}
