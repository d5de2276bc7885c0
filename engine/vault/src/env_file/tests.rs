use super::*;
use crate::{Access, Writer};

fn file(text: &str) -> EnvFile {
    EnvFile { file: TextFile::decode(Path::new(".env"), text.as_bytes()) }
}

fn pairs(text: &str) -> Vec<String> {
    file(text).assignments().iter().map(|pair| format!("{}={}", pair.name, pair.value.expose())).collect()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let texts = [
        "A=1\nB=x y\n",
        "\u{feff}A=1\r\nB=x y",
        "A=1\rB=x y\r",
        "export A = 1 # one\n\n# C=3\n\tEXPORT  B='x y' # it's two\n",
        "A: \"1\"\nB=`x y`\n",
    ];
    for text in texts {
        assert_eq!(pairs(text), ["A=1", "B=x y"], "{text:?}");
    }
}

#[test]
fn an_empty_value_or_an_open_quote_ends_at_its_line() {
    assert_eq!(pairs("A=\nB= # none\nC='x\nD='y'\nexport=1"), ["A=", "B=", "C='x", "D=y", "export=1"]);
}

#[test]
fn every_reading_of_an_ambiguous_value_is_given() {
    let readings = |text| {
        let assignment = file(text).get("K").unwrap();
        [assignment.value].iter().chain(&assignment.other_readings).map(|value| value.expose().to_owned()).collect()
    };
    let found: [Vec<_>; 2] = [readings("K=a#b"), readings(r#"K="a\nb\$""#)];
    assert_eq!(found, [vec!["a#b", "a"], vec!["a\nb$", r"a\nb$", r"a\nb\$"]]);
}

#[test]
fn edits_keep_comments_line_ends_and_the_encoding() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(".env");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    std::fs::write(&path, utf16("\u{feff}# é\r\nexport A= # fill\r\nGONE=1\r\nB='old'")).unwrap();
    let mut env = EnvFile::read(&path).unwrap();
    for (name, value) in [("A", "1"), ("B", "2 3"), ("C", "4")] {
        env.set(name, &Secret::new(value));
    }
    env.remove("GONE");
    env.rename("B", "D");
    env.file.save(&Writer::of(&path).unwrap(), Access::AsItWas).unwrap();
    assert_eq!(std::fs::read(path).unwrap(), utf16("\u{feff}# é\r\nexport A=1 # fill\r\nD='2 3'\r\nC=4\r\n"));
}

#[test]
fn a_file_in_an_unknown_encoding_is_not_rewritten() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(".env");
    let env = EnvFile { file: TextFile::decode(&path, b"A=caf\xe9\n") };
    assert!(matches!(env.file.save(&Writer::of(&path).unwrap(), Access::AsItWas), Err(crate::Error::NotText(_))));
}

#[cfg(unix)]
#[test]
fn bash_and_keyfence_read_back_any_value_that_was_written() {
    let mut rng = fastrand::Rng::with_seed(1);
    let alphabet: Vec<char> = "ab1 \t\n'\"`$\\#=;&|<>(){}*?!~é".chars().collect();
    let value = |_| (0..rng.usize(..9)).map(|_| rng.choice(&alphabet).unwrap()).collect::<String>();
    let values: Vec<_> = (0..300).map(value).collect();
    let mut env = file("");
    for (number, value) in values.iter().enumerate() {
        env.set(&format!("K{number}"), &Secret::new(value));
    }
    assert_eq!(env.assignments().iter().map(|pair| pair.value.expose()).collect::<Vec<_>>(), values);

    let names: String = (0..values.len()).map(|number| format!(" \"$K{number}\"")).collect();
    let script = format!("{}printf '%s\\0'{names}", env.file.text);
    let output = std::process::Command::new("bash").env_clear().args(["--norc", "-c", &script]).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap().split_terminator('\0').collect::<Vec<_>>(), values);
}

#[test]
fn removing_a_line_leaves_its_neighbours_whatever_ends_them() {
    for end in ["\n", "\r\n", "\r"] {
        let mut env = file(&["A=1", "B=2 # two", "B=3", "C=4"].join(end));
        env.remove("B");
        assert_eq!(env.file.text, ["A=1", "C=4"].join(end));
    }
}

#[test]
fn a_value_before_another_command_keeps_its_quotes() {
    let mut env = file("A='1'; export A");
    env.set("A", &Secret::new("2"));
    assert_eq!(env.file.text, "A='2'; export A");
}
