//! The words that the model resolves are the words that real bash passes.

use std::fs;
use std::process::Command;

use fastrand::Rng;
use policy::Dialect;

use crate::judged_in;

const SETUP: &str =
    "top=$PWD; a=one; b='two  words'; c=; g='*.txt'; p=dir/sub/file.tar.gz; list=(x 'y z' ''); set -- first 'se cond'";
const PLAIN: &[&str] = &[
    "x", "a.b", "-n", "k=v", "é", "7", "/", "%", ",", ":", "@", "+", "x#y", "{", "}", "]", r"\ ", r"\$", r#"\""#,
    r"\\", "\\\n",
];
const EXPANSIONS: &[&str] = &[
    "${a}",
    "$b/",
    "${c}",
    "$a/$a/",
    "${g}",
    "${1}",
    "${2}",
    "${#a}",
    "${c:-d e}",
    "${a:-no}",
    "${c-no}",
    "${a:+y z}",
    "${c:+no}",
    "${p##*/}",
    "${p#*/}",
    "${p%.*}",
    "${p%%.*}",
    "${list[1]}",
    "${list[*]}",
    "${c:-\"q  r\"}",
    "${c:-$b}",
];
const WHOLE: &[&str] = &[
    "\"$@\"",
    "\"${list[@]}\"",
    "~",
    "~/x",
    "*.txt",
    "'*'.txt",
    "d*/*",
    "?.txt",
    "[ab].*",
    ".h*",
    "*/",
    "no*",
    "{1..3}",
    "a{b,c{d,e}}",
    "{a,}x",
];
const QUOTED: &[&str] = &["x y", "*", ";", "|", "#", "(", "&", "~", "{a,b}", "\n", r"\n", "<"];

fn pick(rng: &mut Rng, choices: &[&str]) -> String {
    choices[rng.usize(..choices.len())].to_owned()
}

fn piece(rng: &mut Rng, depth: usize) -> String {
    match rng.usize(..if depth < 2 { 9 } else { 6 }) {
        0 | 1 => pick(rng, PLAIN),
        2 => pick(rng, EXPANSIONS),
        3 => format!("'{}{}'", pick(rng, QUOTED), pick(rng, &["", "$a", "\"", "`"])),
        4 => format!("\"{}{}{}\"", pick(rng, QUOTED), pick(rng, EXPANSIONS), pick(rng, &["", "'", r"\$a", r#"\""#])),
        5 => pick(rng, &[r"$'a\tb'", r"$'\x41\''", "''", "\"\"", "`echo b c`", "`echo $a` `echo d`"]),
        6 => format!("$(echo z {})", word(rng, depth + 1)),
        7 => format!("\"$(printf '%s-' {})\"", word(rng, depth + 1)),
        _ => format!("\"$(cat <<E\n{} `echo t` \\$a \"q\"\nE\n)\"", pick(rng, EXPANSIONS)),
    }
}

fn word(rng: &mut Rng, depth: usize) -> String {
    if rng.usize(..6) == 0 { pick(rng, WHOLE) } else { (0..rng.usize(1..4)).map(|_| piece(rng, depth)).collect() }
}

/// A command that calls `probe`, in a setting whose every branch bash takes too.
fn statement(rng: &mut Rng, depth: usize) -> String {
    let words = |rng: &mut Rng| (0..rng.usize(1..4)).map(|_| word(rng, 0)).collect::<Vec<_>>().join(" ");
    let inner = |rng: &mut Rng| statement(rng, depth + 1);
    match rng.usize(..if depth < 2 { 14 } else { 4 }) {
        0..3 => format!("probe {}", words(rng)),
        3 => format!("V=1 probe 2>/dev/null {} </dev/null", words(rng)),
        4 => format!("{} && {}", inner(rng), inner(rng)),
        5 => format!("true | {{ {}\n}} 2>&1", inner(rng)),
        6 => format!("( a=one; c=in; cd \"$top\"/dir; {} ) && probe $c *", inner(rng)),
        7 => format!("if [[ -n $a ]]; then {} # note\nfi", inner(rng)),
        8 => format!("for item in x \"$b\"; do probe \"$item\"; {}; done", inner(rng)),
        9 => format!("case $a in (one|two) {};; esac", inner(rng)),
        10 => format!("{{ f{depth}() {{ {}; }}; f{depth} u 'v w'; }}", inner(rng)),
        11 => format!("{{ v={}; probe \"$v\" $v; }}", piece(rng, 2).replace("` `", "``")),
        12 => "eval 'probe \"$b\"' $a".to_owned(),
        _ => format!("{{ true\n\\probe {}; }}", words(rng)),
    }
}

#[test]
fn generated_commands_resolve_to_the_words_that_bash_passes() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("dir")).unwrap();
    for name in ["a.txt", "b c.txt", ".hidden", "dir/inner"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let rounds = std::env::var("KEYFENCE_TEST_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let script = format!("{SETUP}\n{}", statement(&mut Rng::with_seed(seed), 0));
        let mut bash = Command::new("bash");
        bash.arg("-c")
            .arg(format!("probe() {{ for word; do printf '%s\\0' \"$word\"; done; printf '\\1'; }}\n{script}"));
        let output = bash
            .current_dir(&folder)
            .env("HOME", "/home/dev")
            .env("LC_ALL", "C")
            .env_remove("BASH_ENV")
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "seed {seed}: {script}");
        let printed = String::from_utf8(output.stdout).unwrap();
        let passed: Vec<Vec<_>> =
            printed.split_terminator('\x01').map(|call| call.split_terminator('\0').collect()).collect();

        let commands = judged_in(folder.path(), Dialect::Bash, &script).commands;
        let resolved: Vec<_> =
            commands.into_iter().filter(|call| call.program == "probe").map(|call| call.args).collect();
        assert_eq!(resolved, passed, "seed {seed}: {script}");
    }
}
