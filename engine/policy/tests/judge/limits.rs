//! Deep, long, multiplying and broken commands.

use std::path::Path;

use fastrand::Rng;
use policy::Dialect;

use crate::{judged, judged_in, rule};

/// The engine's main thread has this much stack, and a test's thread has less.
fn on_main_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(8 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn nesting_is_followed_to_the_limit_and_refused_past_it() {
    on_main_stack(|| {
        for (open, close) in
            [("echo $(", ")"), ("( ", " )"), ("{ ", "; }"), ("if true; then ", "; fi"), ("cat <(", ")")]
        {
            let nested = |depth: usize| format!("{}cat .env{}", open.repeat(depth), close.repeat(depth));
            assert_eq!(rule(&judged(&nested(100))), "reveal-file", "{open}");
            assert_eq!(rule(&judged(&nested(101))), "too-deep", "{open}");
            assert_eq!(rule(&judged(&nested(100_000))), "too-deep", "{open}");
        }
        assert_eq!(rule(&judged(&format!("{}ls", "sudo ".repeat(1000)))), "too-deep");
        let brackets = format!("{}gc .env{}", "(".repeat(101), ")".repeat(101));
        assert_eq!(rule(&judged_in(Path::new("/shop"), Dialect::PowerShell, &brackets)), "too-deep");
    });
}

#[test]
fn a_long_command_is_followed_to_its_end() {
    for filler in ["true && ", "ls a | ", "(ls); ", "x=1\n"] {
        assert_eq!(rule(&judged(&format!("{}cat .env", filler.repeat(5000)))), "reveal-file", "{filler}");
    }
    assert_eq!(rule(&judged(&format!("cat > notes <<E\n{}E\ncat .env", "a $b line\n".repeat(20_000)))), "reveal-file");
    let files: String = (0..2000).map(|number| format!(" file{number}")).collect();
    assert_eq!(rule(&judged(&format!("cat .env{files}"))), "reveal-file");
    assert_eq!(rule(&judged(&format!("for f in {} .env; do cat $f; done", "a ".repeat(500)))), "reveal-file");
}

#[test]
fn a_command_that_multiplies_its_work_is_asked_about() {
    let calls: String =
        (0..40).map(|level| format!("f{level}() {{ f{next}; f{next}; }}; ", next = level + 1)).collect();
    on_main_stack(move || {
        assert_eq!(rule(&judged(&format!("{calls}f0"))), "too-complex");
        assert_eq!(rule(&judged(&format!("a=xx; {}", "a=$a$a; ".repeat(60)))), "too-complex");
    });
}

#[test]
fn no_jumble_of_syntax_makes_it_panic() {
    let pieces: Vec<_> = "$( ) ${ } ( { [[ ]] (( )) ' \" ` \\ \n ; ;; && | & < > << <<< <( E $ é ⟨KEY⟩ = a= * [ ] , . .. ~ - -c -e -i / # @ @{ @' : :: % ! \
        if then fi for in do done case esac function cat .env $KEY $env:KEY sed s/a/b/ awk grep find -exec {} xargs git commit tar printf \
        read eval sh python3 node print os.environ open => curl http://a cp rm -rf gc -split -replace cmd /c export source"
        .split(' ')
        .collect();
    let rounds = std::env::var("KEYFENCE_TEST_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut rng = Rng::with_seed(seed);
        let text: String = (0..rng.usize(1..16))
            .flat_map(|_| [pieces[rng.usize(..pieces.len())], if rng.usize(..3) > 0 { " " } else { "" }])
            .collect();
        let as_code = format!("{} <<'END'\n{text}\nEND", ["python3", "node", "perl", "ruby"][rng.usize(..4)]);
        for (dialect, command) in [(Dialect::Bash, &text), (Dialect::PowerShell, &text), (Dialect::Bash, &as_code)] {
            let outcome = std::panic::catch_unwind(|| rule(&judged_in(Path::new("/no/such/shop"), dialect, command)));
            assert!(outcome.is_ok(), "{dialect:?}: {command:?}");
        }
    }
}
