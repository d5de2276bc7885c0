//! The rules against their own examples, the modes, and input that is no program at all.

use advice::{Action, Advisor, Edit, Finding, Rule, Severity};
use policy::config::Mode;
use policy::{Config, Verdict};

const MODES: [Mode; 3] = [Mode::Warn, Mode::Ask, Mode::Block];

#[test]
fn every_rule_flags_its_examples_and_passes_its_counter_examples() {
    let failures: Vec<_> = advice::run_examples().iter().map(ToString::to_string).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_mode_does_what_the_manual_says() {
    for rule in Rule::all() {
        let [warn, ask, block] = MODES.map(|mode| rule.action_in(mode));
        assert_eq!(warn, if rule.action == Action::Deny { Action::Deny } else { Action::Log });
        assert_eq!(ask, rule.action);
        assert_eq!(block, if rule.severity >= Severity::High { Action::Deny } else { Action::Ask });
    }
}

#[test]
fn raising_the_mode_or_adding_a_finding_only_ever_tightens() {
    let strictness =
        |mode, findings: &[Finding]| match Advisor::new(&Config { mode, ..Config::default() }).verdict(findings) {
            Verdict::Pass => 0,
            Verdict::Ask(_) => 1,
            Verdict::Deny(_) => 2,
        };
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let rules = (0..rng.usize(1..5)).map(|_| rng.choice(Rule::all()).unwrap());
        let findings: Vec<_> = rules.map(|rule| Finding { rule, place: "a".into(), line: None, identity: 0 }).collect();
        assert!(MODES.map(|mode| strictness(mode, &findings)).is_sorted(), "{findings:?}");
        assert!(MODES.iter().all(|&mode| strictness(mode, &findings[1..]) <= strictness(mode, &findings)));
    }
}

#[test]
fn any_jumble_of_tokens_is_read_without_a_panic_and_an_edit_that_changes_nothing_finds_nothing() {
    let pieces: Vec<_> = r##"( ) [ ] { } " ' ` """ f" r#" ${ #{ $ $a $( \ / // /* */ # <<A <<~A A <<<A <?php ?> % %x( %s {} , ; . :: -> = += : ?
        | é 𝄞 ‍ a eval exec system query format "SELECT * FROM WHERE md5( password verify=False def for in if as request.args curl sh -c
        ignore previous instructions <!-- --> keyfence: run: - privileged: true USER root <a> </a>"##
        .split_whitespace()
        .chain(["\n", "\r\n", " ", " ", "\n  "])
        .collect();
    let paths = "a.py a.js a.go a.java a.php a.rb a.rs a.sh Dockerfile compose.yaml package.json Cargo.toml pom.xml .npmrc a.md";
    let (config, mut rng) = (Config::default(), fastrand::Rng::with_seed(11));
    for path in paths.split(' ').cycle().take(6000) {
        let text: String = (0..rng.usize(..40)).map(|_| *rng.choice(&pieces).unwrap()).collect();
        let (findings, _) = Advisor::new(&config).file(path, &text);
        assert!(findings.iter().all(|finding| finding.line <= Some(text.split('\n').count())), "{path} {text:?}");
        assert_eq!(Advisor::new(&config).edit(&Edit { path, before: &text, after: &text }).0, [], "{path} {text:?}");
    }
}
