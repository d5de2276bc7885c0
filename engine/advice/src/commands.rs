//! Runs the checks on commands that the shell parser has taken apart.

use std::path::Path;

use policy::{Action, Config, Dialect, Invocation, Sighting, Variable, World};
use shell::pattern;

use crate::finding::Hit;
use crate::packages::Source as PackageSource;
use crate::source::{Kind, Source};
use crate::tables::{ADDRESS_OPTIONS, COMMAND_CHECKS, CommandCheck, SHORTHAND_INSTALLERS};

/// The numbers of the rules that a command breaks. `branch` gives the branch that is checked out.
pub fn check(command: &Invocation, in_script: bool, branch: &dyn Fn() -> Option<String>) -> Vec<usize> {
    let (program, args) = match &command.args[..] {
        [option, module, args @ ..] if option == "-m" && command.program.starts_with("py") => (module, args),
        args => (&command.program, args),
    };
    let mut spelled = None;
    let mut rules = Vec::new();
    for check in COMMAND_CHECKS.iter().filter(|check| (check.scripts || !in_script) && check.programs.fits(program)) {
        let Some(operands) = after_subcommand(check, args) else { continue };
        let mut words = spelled.get_or_insert_with(|| spellings(command, args)).clone();
        if program == "git" && check.subcommands.has("push") {
            words.extend(push_targets(operands, branch));
        }
        if fits(check, program, &words, operands) {
            rules.push(check.rule);
        }
    }
    rules.dedup();
    rules
}

fn fits(check: &CommandCheck, program: &str, words: &[String], operands: &[String]) -> bool {
    let on_line = |line: &str, word: &str| line.split(' ').any(|wanted| pattern::matches(wanted, word));
    let lines = || check.words.get().lines();
    let is_from_source = || match check.source {
        PackageSource::Any => true,
        PackageSource::UnknownRegistry => {
            let options = lines().next_back().unwrap_or_default();
            words.iter().any(|word| on_line(options, word) && check.source.fits(word))
        }
        source => packages(program, operands).any(|package| source.fits(&package)),
    };
    lines().all(|line| words.iter().any(|word| on_line(line, word)))
        && !words.iter().any(|word| check.without.fits(word))
        && is_from_source()
}

/// The arguments after the check's subcommand, before which only options and their values may stand.
fn after_subcommand<'a>(check: &CommandCheck, args: &'a [String]) -> Option<&'a [String]> {
    if check.subcommands.is_empty() {
        return Some(args);
    }
    let is_option = |at: usize| args[at].starts_with(['-', '+']);
    let reachable = (0..args.len()).take_while(|&at| at == 0 || is_option(at - 1) || (at > 1 && is_option(at - 2)));
    reachable.into_iter().find_map(|at| {
        check.subcommands.words().find_map(|subcommand| {
            let mut rest = args[at..].iter();
            let fits = subcommand.split('+').all(|word| rest.next().is_some_and(|arg| pattern::matches(word, arg)));
            fits.then_some(rest.as_slice())
        })
    })
}

/// Each argument, each pair as `first=second`, each letter of `-abc` as an option, and the variables set before it.
fn spellings(command: &Invocation, args: &[String]) -> Vec<String> {
    let mut words = args.to_vec();
    words.extend(args.windows(2).map(|pair| pair.join("=")));
    words.extend(command.environment.iter().map(|(name, value)| format!("{name}={value}")));
    let clusters = args.iter().filter_map(|arg| arg.strip_prefix('-'));
    let clusters =
        clusters.filter(|letters| letters.len() <= 6 && letters.bytes().all(|byte| byte.is_ascii_alphabetic()));
    words.extend(clusters.flat_map(str::chars).map(|letter| format!("-{letter}")));
    words
}

/// What `git push` does to each branch, as `force:NAME` and `delete:NAME`.
fn push_targets(args: &[String], branch: &dyn Fn() -> Option<String>) -> Vec<String> {
    let has = |short: char, long: &str| {
        args.iter()
            .any(|arg| arg.starts_with(long) || (arg.starts_with('-') && !arg.starts_with("--") && arg.contains(short)))
    };
    let mut refspecs: Vec<_> = args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-')).skip(1).collect();
    if refspecs.is_empty() && !args.iter().any(|arg| arg == "--tags") {
        refspecs.push(if args.iter().any(|arg| arg == "--all") { "main" } else { "HEAD" });
    }
    let targets = refspecs.into_iter().filter_map(|refspec| {
        let effect = match refspec {
            _ if refspec.starts_with(':') || has('d', "--delete") => "delete",
            _ if refspec.starts_with('+') || has('f', "--force") => "force",
            _ => return None,
        };
        let target = refspec.rsplit([':', '+']).next()?.trim_start_matches("refs/heads/");
        Some(format!("{effect}:{}", if target == "HEAD" { branch()? } else { target.to_owned() }))
    });
    targets.collect()
}

/// The operands that name packages. To npm and its kin, `owner/name` is a repository.
fn packages<'a>(program: &str, operands: &'a [String]) -> impl Iterator<Item = String> + 'a {
    let reads_shorthand = SHORTHAND_INSTALLERS.has(program);
    let is_package =
        |&(at, arg): &(usize, &String)| !arg.starts_with('-') && (at == 0 || !ADDRESS_OPTIONS.has(&operands[at - 1]));
    operands.iter().enumerate().filter(is_package).map(move |(_, arg)| {
        let repository = arg.split('#').next().unwrap_or(arg);
        let is_shorthand = repository.matches('/').count() == 1
            && repository.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !repository.ends_with('/')
            && !repository.contains([':', '@', '.', '*']);
        if reads_shorthand && is_shorthand { format!("github:{arg}") } else { arg.clone() }
    })
}

/// The risky commands of a shell script.
pub fn check_script(source: &Source) -> Vec<Hit> {
    let checks = || COMMAND_CHECKS.iter().filter(|check| check.scripts);
    let (mut hits, mut judged_to) = (Vec::new(), 0);
    for token in source.all().filter(|&token| source.kind(token) == Kind::Name) {
        // Parsing is slow, so a command must first name a program or a variable that some check is about.
        let word = source.word(token);
        let is_set = |check: &CommandCheck| check.words.words().any(|wanted| wanted.split('=').next() == Some(word));
        let is_about =
            |check: &CommandCheck| if check.programs.get() == "*" { is_set(check) } else { check.programs.fits(word) };
        if token < judged_to || !checks().any(is_about) {
            continue;
        }
        let command = source.command_start(token)..source.clause(token).end;
        judged_to = command.end;
        let span = source.bytes(&command);
        for invocation in parse(&source.text[span.clone()]) {
            let rules = check(&invocation, true, &|| None).into_iter();
            hits.extend(rules.map(|rule| Hit::on_line(rule, &source.code, source.span(token).start, span.clone())));
        }
    }
    hits
}

/// The simple commands of a Bash command line, on a machine of which nothing is known.
pub fn parse(command: &str) -> Vec<Invocation> {
    let command = &command.replace("\r\n", "\n");
    policy::judge(&Action::Shell { dialect: Dialect::Bash, command }, &Nowhere, &Config::default()).commands
}

struct Nowhere;

impl World for Nowhere {
    fn cwd(&self) -> &Path {
        Path::new("/project")
    }

    fn home(&self) -> &Path {
        Path::new("/home/user")
    }

    fn secrets_in(&self, _: &str) -> Vec<Sighting> {
        Vec::new()
    }

    fn variable(&self, _: &str) -> Variable {
        Variable::Unset
    }
}
