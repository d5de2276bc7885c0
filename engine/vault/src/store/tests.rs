use std::fs;

use detect::{Confidence, Role, Secret};

use super::*;
use crate::{Field, Kind, Origin};

fn value(seed: u64) -> Secret {
    let mut rng = fastrand::Rng::with_seed(seed);
    Secret::new((0..32).map(|_| rng.alphanumeric()).collect::<String>())
}

fn record(alias: &str, seed: u64) -> Record {
    let mut record = Record::new(alias, Kind::Captured, Origin::Prompt);
    record.add_field(Field::new(Role::Token, Some("test".into()), Confidence::Likely, value(seed)));
    record
}

fn aliases(store: &Store) -> Vec<String> {
    store.unlock().unwrap().all().unwrap().into_iter().map(|record| record.alias).collect()
}

fn with_two_records(test: impl FnOnce(&Places, &Store)) {
    let folder = tempfile::tempdir().unwrap();
    let places = Places::within(folder.path());
    let store = Store::new(&places);
    store.update(|records| records.extend([record("a/one", 1), record("b/two", 2)])).unwrap();
    test(&places, &store);
}

#[test]
fn a_value_comes_back_whole_and_is_not_in_the_file() {
    with_two_records(|_, store| {
        assert!(store.unlock().unwrap().get("b/two").unwrap().unwrap().holds(&value(2)));
        assert!(!fs::read_to_string(store.file()).unwrap().contains(value(2).expose()));
    });
}

#[test]
fn any_altered_byte_or_cut_is_reported_and_nothing_is_overwritten() {
    with_two_records(|_, store| {
        let whole = fs::read(store.file()).unwrap();
        let body = whole.iter().position(|byte| *byte == b'\n').unwrap();
        let altered =
            (body..whole.len()).step_by(7).map(|at| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat());
        for bytes in altered.chain((0..whole.len()).step_by(31).map(|length| whole[..length].to_vec())) {
            fs::write(store.file(), &bytes).unwrap();
            assert!(matches!(store.update(Vec::clear), Err(Error::Damaged { .. })));
            assert_eq!(fs::read(store.file()).unwrap(), bytes);
        }
    });
}

#[test]
fn a_value_does_not_open_under_another_alias() {
    with_two_records(|_, store| {
        let opened = store.main.open().unwrap().unwrap();
        let swapped = Record { alias: "b/two".into(), ..store.list().unwrap().remove(0) };
        assert!(matches!(opened.reveal(&swapped), Err(Error::Damaged { .. })));
    });
}

#[test]
fn a_missing_or_wrong_key_is_reported_and_never_replaced() {
    with_two_records(|places, store| {
        let key = places.key_file.as_ref().unwrap();
        fs::remove_file(key).unwrap();
        assert!(matches!(store.update(Vec::clear), Err(Error::KeyMissing(_))));
        assert!(!key.exists());
        fs::write(key, value(9).expose()).unwrap();
        assert!(matches!(store.update(Vec::clear), Err(Error::WrongKey(_))));
    });
}

#[test]
fn captures_wait_in_the_spare_vault_until_the_damaged_one_is_moved_aside() {
    with_two_records(|_, store| {
        fs::write(store.file(), "ruined").unwrap();
        let ((), trouble) = store.capture(|records| records.push(record("a/one", 3))).unwrap();
        assert!(matches!(trouble, Some(Error::Damaged { .. })) && store.has_spare());

        fs::remove_file(store.file()).unwrap();
        store.update(|_| ()).unwrap();
        assert_eq!(aliases(store), ["a/one", "b/two", "a/one-2"]);
        assert!(!store.has_spare());
    });
}

#[test]
fn parallel_changes_all_arrive() {
    with_two_records(|places, store| {
        std::thread::scope(|scope| {
            for seed in 0..12 {
                scope.spawn(move || {
                    Store::new(places).update(|all| all.push(record(&format!("p/{seed}"), seed))).unwrap()
                });
            }
        });
        assert_eq!(aliases(store).len(), 14);
    });
}
