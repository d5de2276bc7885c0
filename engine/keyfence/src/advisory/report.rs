//! What happened in a session, from the log: one line for the end of a turn, and a Markdown report.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use advice::Rule;
use anyhow::Result;
use jiff::Timestamp;
use vault::log::{self, Event, Line};
use vault::{Access, Places, Session, Writer};

use crate::cli::listing::{counted, printable};

const MOST_REPORTS: usize = 100;
/// The session's note of the last line that the user has heard of.
const SUMMARISED: &str = "summarised";

/// Brings the report up to date, and sums up what has happened since the last time, if anything has.
pub fn end_of_turn(places: &Places, session: &str) -> Result<Option<String>> {
    let (lines, notes) = (log::read_session(places, session), Session::new(places, session));
    let heard: Option<Timestamp> = notes.read(SUMMARISED);
    let news = &lines[lines.iter().take_while(|line| Some(line.time) <= heard).count()..];
    let Some(latest) = news.iter().map(|line| line.time).max() else { return Ok(None) };
    save(places, session, &markdown(session, &lines))?;
    notes.update(SUMMARISED, |heard| *heard = Some(latest))?;
    Ok(summary(news).map(|summary| format!("{summary}. `keyfence report` has the details.")))
}

pub fn file(places: &Places, session: &str) -> PathBuf {
    places.data.join("reports").join(Session::new(places, session).id).with_extension("md")
}

fn save(places: &Places, session: &str, report: &str) -> Result<()> {
    let (folder, path) = (places.data.join("reports"), file(places, session));
    let (writer, is_new) = (Writer::of(&folder)?, !path.exists());
    writer.replace(&path, Access::Cache, report.as_bytes())?;
    if is_new {
        let dated = |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
        let reports: BTreeSet<_> = fs::read_dir(folder)?.flatten().filter_map(dated).collect();
        reports.iter().rev().skip(MOST_REPORTS).try_for_each(|(_, old)| fs::remove_file(old))?;
    }
    Ok(())
}

fn of(lines: &[Line], event: Event) -> impl Iterator<Item = &Line> {
    lines.iter().filter(move |line| line.event == event)
}

fn names(lines: &[Line], event: Event) -> BTreeSet<&String> {
    of(lines, event).flat_map(|line| &line.names).collect()
}

fn summary(lines: &[Line]) -> Option<String> {
    let counts = [
        (names(lines, Event::Masked).len(), "secret", " masked"),
        (names(lines, Event::Saved).len(), "secret", " saved"),
        (of(lines, Event::Denied).count(), "call", " blocked"),
        (of(lines, Event::Flagged).count(), "finding", ""),
    ];
    let said =
        counts.into_iter().filter(|(count, ..)| *count > 0).map(|(count, noun, verb)| counted(count, noun) + verb);
    Some(said.collect::<Vec<_>>().join(", ")).filter(|summary| !summary.is_empty())
}

pub fn markdown(session: &str, lines: &[Line]) -> String {
    let time = |line: &Line| line.time.strftime("%F %T").to_string();
    let summary = summary(lines).unwrap_or_else(|| "Nothing was masked, blocked or found".into());
    let mut findings: Vec<_> = of(lines, Event::Flagged).map(|line| (Rule::named(&line.rule), line)).collect();
    findings.sort_by_key(|(rule, _)| std::cmp::Reverse(rule.map(|rule| rule.severity)));
    let findings = findings.into_iter().map(|(rule, line)| {
        let about = |tell: fn(&Rule) -> String| rule.map(tell).unwrap_or_default();
        let (risk, fix) = (about(|rule| rule.risk().into()), about(|rule| rule.fix().into()));
        [about(|rule| rule.severity.to_string()), code(&line.detail), code(&line.rule), risk, fix]
    });
    let calls = |event| of(lines, event).map(|line| [time(line), code(&line.detail), code(&line.rule)]);
    let secrets = [(Event::Saved, "saved"), (Event::Masked, "masked"), (Event::Used, "used by name")].into_iter();
    let secrets =
        secrets.flat_map(|(event, what)| names(lines, event).into_iter().map(move |name| [code(name), what.into()]));
    [
        format!("# keyfence report\n\nSession {}. {summary}.\n", code(session)),
        table("Findings", ["Severity", "Where", "Rule", "Risk", "Fix"], findings),
        table("Blocked", ["Time (UTC)", "Tool", "Rule"], calls(Event::Denied)),
        table("Asked about", ["Time (UTC)", "Tool", "Rule"], calls(Event::Asked)),
        table("Secrets", ["Name", "Was"], secrets),
    ]
    .concat()
}

fn table<const COLUMNS: usize>(
    title: &str,
    header: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> String {
    let rows: String = rows.map(|row| format!("| {} |\n", row.join(" | "))).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n## {title}\n\n| {} |\n|{}\n{rows}", header.join(" | "), "---|".repeat(COLUMNS))
    }
}

/// A name as code in a table's cell, where it can start no link, tag or row.
fn code(name: &str) -> String {
    format!("`{}`", printable(name).replace('`', "'").replace('\\', "/").replace('|', "\\|"))
}
