//! Which program a word stands for, and whether a policy allows a command line.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use url::Url;
use vault::{AllowedFile, Program, Record};

use super::table::{Client, TABLE, lists};
use super::{ask_user, refusal, target};

/// A program as PATH and the file system have it now.
pub struct Resolved {
    pub called: PathBuf,
    pub path: PathBuf,
}

impl Resolved {
    pub fn of(word: &OsStr) -> Option<Self> {
        let called = std::path::absolute(which::which(word).ok()?).ok()?;
        Some(Self { path: dunce::canonicalize(&called).ok()?, called })
    }

    /// The table's spelling of both its names, since a link can hide either.
    fn names(&self) -> [String; 2] {
        [&self.called, &self.path].map(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let name = [".exe", ".cmd", ".bat"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
            name.trim_end_matches(|character: char| character.is_ascii_digit() || ".-".contains(character)).to_owned()
        })
    }

    fn is_in(&self, list: &[String]) -> bool {
        self.names().iter().any(|name| lists(list, name))
    }

    fn require_receiver(&self) -> Result<()> {
        let name = self.called.display();
        if self.is_in(&TABLE.shells) {
            let way = "Put the work in an executable script, which the user can allow";
            return Err(refusal(
                "shell",
                format!("{name} runs any code that it is given, so it gets no secret. {way}"),
            ));
        }
        if self.is_in(&TABLE.wrappers) {
            let way = "Name that program itself";
            return Err(refusal("wrapper", format!("{name} starts another program, so it gets no secret. {way}")));
        }
        Ok(())
    }
}

/// Reads what a person allows: a program, then its script if it is an interpreter, then its first arguments.
pub fn describe(command: &str, project: &Path) -> Result<Program> {
    let is_one_word = Resolved::of(command.as_ref()).is_some();
    let mut words = if is_one_word { vec![command] } else { command.split_whitespace().collect() }.into_iter();
    let word = words.next().unwrap_or_default();
    let resolved = Resolved::of(word.as_ref()).with_context(|| format!("there is no program `{word}`"))?;
    resolved.require_receiver()?;
    let script = resolved.is_in(&TABLE.interpreters).then(|| {
        let script = words.next().and_then(|script| dunce::canonicalize(script).ok()).filter(|path| path.is_file());
        let how = || format!("{word} is allowed only for a script that exists, as in --command '{word} SCRIPT'");
        allowed_file(script.with_context(how)?, true)
    });
    // The system's programs change with every upgrade, and are out of an agent's reach.
    let is_in_reach = [project, &std::env::temp_dir()]
        .iter()
        .flat_map(dunce::canonicalize)
        .any(|folder| folder.parent().is_some() && resolved.path.starts_with(folder));
    let is_editable = is_in_reach || is_script(&resolved.path);
    Ok(Program {
        file: allowed_file(resolved.path, is_editable)?,
        called: resolved.called,
        script: script.transpose()?,
        arguments: words.map(String::from).collect(),
    })
}

/// Whether two entries allow the same command line, whatever their files held at the time.
pub fn is_same(one: &Program, other: &Program) -> bool {
    let script = |program: &Program| program.script.as_ref().map(|script| script.path.clone());
    one.called == other.called && script(one) == script(other) && one.arguments == other.arguments
}

fn allowed_file(path: PathBuf, is_editable: bool) -> Result<AllowedFile> {
    Ok(AllowedFile { digest: is_editable.then(|| digest(&path)).transpose()?, path })
}

fn digest(path: &Path) -> Result<String> {
    Ok(hex::encode(Sha256::digest(fs::read(path).with_context(|| path.display().to_string())?)))
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
        || path.extension().is_some_and(|end| end.eq_ignore_ascii_case("cmd") || end.eq_ignore_ascii_case("bat"))
}

/// The entry of a record's policy that allows this command line.
pub fn allowing<'r>(record: &'r Record, resolved: &Resolved, arguments: &[OsString]) -> Result<&'r Program> {
    resolved.require_receiver()?;
    let (alias, path) = (&record.alias, resolved.path.display());
    let (is_interpreter, is_runner) = (resolved.is_in(&TABLE.interpreters), resolved.is_in(&TABLE.runners));
    let script = arguments.first().filter(|_| is_interpreter).and_then(|word| dunce::canonicalize(word).ok());
    if is_interpreter && script.is_none() {
        let way = "Its first argument must be a script that the user has allowed";
        return Err(refusal("inline-code", format!("{path} gets no secret for inline code or options. {way}")));
    }
    let rest = &arguments[usize::from(is_interpreter)..];
    let fits = |program: &&Program| {
        let named: Vec<OsString> = program.arguments.iter().map(Into::into).collect();
        program.file.path == resolved.path
            && program.script.as_ref().map(|script| &script.path) == script.as_ref()
            && if is_runner { rest == named } else { rest.starts_with(&named) }
    };
    let fitting = record.policy.programs.iter().filter(fits);
    let Some(program) = fitting.max_by_key(|program| program.called == resolved.called) else {
        let is_named = record.policy.programs.iter().any(|program| program.file.path == resolved.path);
        let (how, more) =
            if is_named || is_runner || is_interpreter { (" with these arguments", " …") } else { ("", "") };
        let way = ask_user(alias, format_args!("--command '{}{more}'", resolved.called.display()));
        return Err(refusal("program-not-allowed", format!("{alias} is not lent to {path}{how}. {way}")));
    };
    for AllowedFile { path, digest: allowed } in [&program.file].into_iter().chain(&program.script) {
        if allowed.is_some() && *allowed != digest(path).ok() {
            let way = "The user can review it, and allow it again with `keyfence secret policy` and `--command`";
            return Err(refusal(
                "program-changed",
                format!("{} has changed since it was allowed. {way}", path.display()),
            ));
        }
    }
    require_hosts(record, resolved, &rest[program.arguments.len()..])?;
    Ok(program)
}

/// The hosts that the caller's arguments name must be the policy's. A policy with none leaves loopback open.
fn require_hosts(record: &Record, resolved: &Resolved, arguments: &[OsString]) -> Result<()> {
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let addresses = match resolved.names().iter().find_map(|name| TABLE.clients.get(name)) {
        Some(client) => client_addresses(client, &words)?,
        None => addresses(&words),
    };
    for address in addresses {
        // Programs disagree on where the host ends in an address with a backslash.
        let url = Url::parse(&address).ok().filter(|url| url.has_host() && !address.contains('\\'));
        let url = url.ok_or_else(|| refusal("unclear-host", "an argument is no plain URL. Write it in full"))?;
        if !(record.hosts.is_empty() && target::is_local(&url)) {
            target::require_allowed(record, &url)?;
        }
    }
    Ok(())
}

fn addresses(words: &[String]) -> Vec<String> {
    let is_url = |text: &str| {
        let is_scheme = |scheme: &str| scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '+');
        text.split_once("://").is_some_and(|(scheme, rest)| is_scheme(scheme) && !rest.starts_with('/'))
    };
    let before = [""].into_iter().chain(words.iter().map(String::as_str));
    let address = |(before, word): (&str, &String)| {
        let (option, value) = word.split_once('=').filter(|_| !is_url(word)).unwrap_or((before, word));
        match is_url(value) {
            true => Some(value.to_owned()),
            false => lists(&TABLE.host_options, option).then(|| format!("host://{value}")),
        }
    };
    before.zip(words).filter_map(address).collect()
}

fn client_addresses(client: &Client, words: &[String]) -> Result<Vec<String>> {
    let (mut addresses, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        let options: Vec<_> = match word.strip_prefix('-') {
            None => {
                addresses.push(if word.contains("://") { word.clone() } else { format!("http://{word}") });
                continue;
            }
            Some(long) if long.starts_with('-') => vec![word.clone()],
            Some(letters) => letters.chars().map(|letter| format!("-{letter}")).collect(),
        };
        if let Some(at) = options.iter().position(|option| !lists(&client.flags, option)) {
            let text = format!("{} could send the secret elsewhere. Use `keyfence request` instead", options[at]);
            ensure!(lists(&client.valued, &options[at]), refusal("option-not-allowed", text));
            if at + 1 == options.len() {
                words.next();
            }
        }
    }
    Ok(addresses)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(String::from).collect()
    }

    #[test]
    fn urls_and_host_options_are_addresses() {
        let found = addresses(&words("up https://a.test/?x=1 --api=https://b.test --host c.test --host=d.test e.txt"));
        assert_eq!(found, ["https://a.test/?x=1", "https://b.test", "host://c.test", "host://d.test"]);
    }

    #[test]
    fn every_operand_of_a_client_is_an_address_and_an_unlisted_option_is_refused() {
        let read = |line| client_addresses(&TABLE.clients["curl"], &words(line)).ok();
        assert_eq!(read("-sH a.b -XPOST c.test --json d.e"), Some(vec!["http://c.test".to_owned()]));
        assert!(["-sk a", "-K file", "--proxy a", "--config=x", "-L a"].into_iter().all(|line| read(line).is_none()));
    }
}
