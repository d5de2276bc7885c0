//! `fill`: puts a login into the page of a running Chromium, if the frame's origin is the policy's.

use anyhow::{Context, Result, ensure};
use detect::Role;
use serde_json::{Value, json};
use url::Url;
use vault::Record;

use super::devtools::{self, Connection, Document};
use super::{Broker, fields, refusal, target};

const SCRIPT: &str = include_str!("fill.js");

/// `browser` is the address of its DevTools, or just the port.
pub fn fill(broker: &mut Broker, browser: &str, submits: bool) -> Result<u8> {
    let address = match browser.split_once("://") {
        _ if browser.parse::<u16>().is_ok() => format!("http://127.0.0.1:{browser}"),
        Some((_, rest)) => format!("http://{rest}"),
        None => format!("http://{browser}"),
    };
    let browser = Url::parse(&address).and_then(|url| url.join("/")).context("the browser is a port or a URL")?;
    ensure!(target::is_local(&browser), refusal("remote-browser", "the browser must listen on loopback"));

    let (mut connection, document) = find_form(&browser, &broker.records[0])?;
    let loan = broker.lend(&document.origin)?;
    let inputs = inputs(&loan.records[0], true);
    let done = connection.apply(
        &document,
        SCRIPT,
        json!({"expected": document.origin, "inputs": inputs, "submit": submits}),
    )?;
    let keys: Vec<_> = done["keys"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    ensure!(!keys.is_empty(), "the form has gone from the page. Try again");
    let more = match (submits, done["submitted"] == true) {
        (false, _) => "",
        (true, true) => ", and submitted the form",
        (true, false) => ". The inputs are in no form, so press the page's own button",
    };
    println!("{}", loan.mask(&format!("Filled {} at {}{more}.", keys.join(" and "), document.origin)));
    Ok(0)
}

/// The frame of an allowed origin that has the most of the inputs. No value is sent while looking.
fn find_form(browser: &Url, record: &Record) -> Result<(Connection, Document)> {
    let is_allowed =
        |origin: &str| Url::parse(origin).is_ok_and(|url| url.is_special() && target::any_covers(&record.hosts, &url));
    let (inputs, pages) = (inputs(record, false), devtools::pages(browser)?);
    let mut best: Option<(usize, Connection, Document)> = None;
    for page in &pages {
        let Ok(mut connection) = Connection::open(browser, page) else { continue };
        let documents = connection.documents(is_allowed).unwrap_or_default();
        let count = |document: Document| {
            let found = connection.apply(&document, SCRIPT, json!({"expected": document.origin, "inputs": inputs}));
            (found.ok().and_then(|found| Some(found["keys"].as_array()?.len())).unwrap_or(0), document)
        };
        let Some((count, document)) = documents.into_iter().map(count).rev().max_by_key(|(count, _)| *count) else {
            continue;
        };
        if best.as_ref().is_none_or(|(most, ..)| count > *most) {
            best = Some((count, connection, document));
        }
        if count == inputs.len() {
            break;
        }
    }
    let (alias, hosts) = (&record.alias, if record.hosts.is_empty() { "none".into() } else { record.hosts.join(", ") });
    let text = format!("no open frame has an origin that {alias} is lent to ({hosts}). Open its login page first");
    let (count, connection, document) = best.ok_or_else(|| refusal("origin-not-allowed", text))?;
    ensure!(count > 0, "the page at {} shows no input for {alias}. Open its login form first", document.origin);
    Ok((connection, document))
}

/// The policy's inputs or, where it names none, the page's own login and password.
fn inputs(record: &Record, with_values: bool) -> Vec<Value> {
    let input = |selector: Option<&String>, role: Role, field: &vault::Field| {
        let value = with_values.then(|| fields::value_of(field));
        json!({"selector": selector, "role": role, "key": field.key, "value": value})
    };
    if record.policy.inputs.is_empty() {
        let password = fields::with_role(record, Role::Password).or(fields::pick(record, None).ok());
        let usual = [(Role::Login, fields::with_role(record, Role::Login)), (Role::Password, password)];
        return usual.into_iter().filter_map(|(role, field)| Some(input(None, role, field?))).collect();
    }
    let named = record.policy.inputs.iter().filter_map(|(selector, key)| Some((selector, record.field(key)?)));
    named.map(|(selector, field)| input(Some(selector), field.role, field)).collect()
}
