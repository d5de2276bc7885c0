//! The built-in rules, and the rules that a user adds.

use std::collections::BTreeSet;

use detect::{Detector, RuleFault, Source};
use fastrand::Rng;

use crate::scan;

#[test]
fn every_rule_passes_its_check() {
    let detector = Detector::default();
    let faults: Vec<_> =
        detector.rules().filter_map(|rule| Some((rule.id(), detector.check(rule, 1).err()?))).collect();
    assert_eq!(faults, []);
}

#[test]
fn at_least_450_formats_belong_to_a_provider() {
    assert!(Detector::default().rules().filter(|rule| rule.service().is_some() && !rule.is_public()).count() >= 450);
}

#[test]
fn hosts_are_names_and_revocation_pages_are_links() {
    let is_name = |host: &str| {
        host.contains('.') && host.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
    };
    for rule in Detector::default().rules() {
        assert!(rule.hosts().all(|host| is_name(host.trim_start_matches("*."))), "{}", rule.id());
        assert!(rule.revoke_url().is_none_or(|url| url.starts_with("https://")), "{}", rule.id());
    }
}

#[test]
fn every_kind_of_made_up_token_is_found_whole_and_named_as_its_sdk_reads_it() {
    let (rng, mut faults) = (&mut Rng::with_seed(2), BTreeSet::new());
    for kind in testkit::kinds() {
        let Some(variable) = kind.variable else { continue };
        for _ in 0..20 {
            let value = kind.generate(rng);
            let is_right = |text: String| matches!(&scan(&text)[..], [found] if text[found.span.clone()] == value && found.name == variable);
            let needs_name = ["aws_secret", "azure_storage", "postmark", "cloudflare", "datadog"].contains(&kind.name);
            if !is_right(format!("{variable}=\"{value}\"\n"))
                || !(needs_name || is_right(format!("use **{value}**, ok")))
            {
                faults.insert(kind.name);
            }
        }
    }
    assert_eq!(faults, BTreeSet::new());
}

#[test]
fn random_values_that_are_not_secret_are_left_alone() {
    let rng = &mut Rng::with_seed(3);
    for kind in testkit::kinds().iter().filter(|kind| !kind.is_secret()) {
        for _ in 0..30 {
            let found = scan(&format!("github auth failed\nsee {} here", kind.generate(rng)));
            assert!(found.is_empty(), "{}: {found:?}", kind.name);
        }
    }
}

/// The regex crate reads each pattern on its own, with no keyword and no table.
#[test]
fn the_fast_path_agrees_with_a_plain_regular_expression() {
    let (detector, rng) = (Detector::default(), &mut Rng::with_seed(4));
    let (mut matching, mut missed) = (0, Vec::new());
    for rule in detector.rules().filter(|rule| !rule.pattern().is_empty() && !rule.needs_name() && !rule.is_public()) {
        let plain = regex::bytes::RegexBuilder::new(rule.pattern()).unicode(false).build().unwrap();
        for _ in 0..12 {
            let mut text = rule.example(rng).text;
            let at = rng.usize(..text.len());
            match rng.u8(..3) {
                0 => drop(text.remove(at)),
                1 => text.insert(at, rng.alphanumeric()),
                _ => text.replace_range(at..=at, ["7", "a", "Z", "-", " "][rng.usize(..5)]),
            }
            let text = format!("{}{text} ", " ".repeat(rng.usize(1..20)));
            let found = scan(&text);
            let Some(expected) = plain.captures(text.as_bytes()) else {
                assert!(found.iter().all(|found| found.rule != rule.id()), "{} in {text:?}", rule.id());
                continue;
            };
            let whole = expected.get(0).unwrap().range();
            if [whole.start - 1, whole.end].iter().all(|&edge| b" `\"\t".contains(&text.as_bytes()[edge])) {
                let secret = expected.name("secret").map_or(whole, |secret| secret.range());
                let end = secret.start + text[secret.clone()].trim_end_matches('.').len();
                matching += 1;
                if !found.iter().any(|found| found.span.start <= secret.start && end <= found.span.end) {
                    missed.push(text);
                }
            }
        }
    }
    // A short random value can read as words, which the plain expression does not mind.
    assert!(matching > 1000 && missed.len() * 500 < matching, "of {matching}: {missed:#?}");
}

#[test]
fn a_format_with_no_prefix_needs_its_provider_and_a_credential_word() {
    let value = testkit::fake("hex32");
    let service = |template: &str| scan(&template.replace("{}", &value)).pop().and_then(|found| found.service);
    for template in ["DD_API_KEY={}", "datadogApiKey: '{}'", "the API key for Datadog is {}", "-H 'DD-API-KEY: {}'"] {
        assert_eq!(service(template).as_deref(), Some("datadog"), "{template}");
    }
    for template in ["datadog trace {}", "datadog key id: {}", "datadog tests passed {}", "datadog key\n{}"] {
        assert_eq!(service(template), None, "{template}");
    }
}

#[test]
fn a_likely_format_keeps_the_name_of_its_variable() {
    let found = scan(&format!("GITHUB_WEBHOOK_TOKEN={}", testkit::fake("hex40")));
    assert_eq!((found[0].name.as_str(), found[0].service.as_deref()), ("GITHUB_WEBHOOK_TOKEN", Some("github")));
}

#[test]
fn a_service_is_known_by_any_of_its_names_and_by_its_most_exact_host() {
    let name = |wanted| detect::service(wanted).map(|service| service.name());
    assert_eq!(["Stripe", "jira", "api.stripe.com"].map(name), ["stripe", "atlassian", "stripe"].map(Some));
    assert_eq!(["generativelanguage.googleapis.com", "maps.googleapis.com"].map(name), ["gemini", "google"].map(Some));
    assert_eq!(["bitbucket.org", "www.google.com"].map(name), ["bitbucket", "google"].map(Some));
    assert_eq!(["generic", "notstripe.com"].map(name), [None; 2]);
}

#[test]
fn the_rule_file_in_the_manual_passes_its_check() {
    let manual = include_str!("../../../../docs/detection.md");
    let detector = Detector::with_rules(manual.split("```toml").nth(1).unwrap().split("```").next().unwrap()).unwrap();
    for id in ["acme-api-key", "acme-legacy-key"] {
        assert_eq!(detector.check(detector.rule(id).unwrap(), 1), Ok(()));
    }
}

const ACME: &str =
    "[acme]\nhosts = ['api.acme.test']\nacme-key = { env = 'ACME_KEY', pattern = 'sk_live_acme[0-9a-f]{24}' }";

#[test]
fn a_users_rule_names_its_value_even_where_a_built_in_rule_fits() {
    let detector = Detector::with_rules(ACME).unwrap();
    let rule = detector.rule("acme-key").unwrap();
    let found = detector.scan(&rule.example(&mut Rng::with_seed(5)).text, Source::Output);
    assert_eq!((found[0].name.as_str(), &found[0].hosts[..]), ("ACME_KEY", &["api.acme.test".to_owned()][..]));
    assert_eq!(detector.check(rule, 1), Ok(()));
}

#[test]
fn a_check_fails_on_a_wrong_example_or_counter_example() {
    for (field, fault) in [
        ("examples = ['acme[0-9]{4}']", RuleFault::Example(1)),
        ("counter_examples = ['no', 'sk_live_acme[0-9a-f]{24}']", RuleFault::CounterExample(2)),
    ] {
        let detector = Detector::with_rules(&ACME.replace(" }", &format!(", {field} }}"))).unwrap();
        assert_eq!(detector.check(detector.rule("acme-key").unwrap(), 1), Err(fault));
    }
}

#[test]
fn a_faulty_rule_is_refused_with_its_cause() {
    for (rule, cause) in [
        ("x = { env = 'X', pattern = 'abc[' }", "rule x: unclosed character class"),
        ("x = { env = 'X', pattern = '[a-z]{20}' }", "three fixed characters"),
        ("x = { env = 'X Y', pattern = 'abc[a-z]{20}' }", "variable name"),
        ("x = { env = 'X', patern = 'abc' }", "unknown field `patern`"),
        ("jwt = { env = 'X', pattern = 'abc[a-z]{20}' }", "another rule has this id"),
        ("x = {", "line 2"),
    ] {
        let error = Detector::with_rules(&format!("[acme]\n{rule}")).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
