//! Judges writes before they happen, and tells the agent after the batch what they have really left in the files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use advice::{Advisor, Edit, Snapshot, protected};
use anyhow::Result;
use policy::{Change, FileWrite, Verdict};

use super::{Advisory, text_of};
use crate::guard::Machine;

const COMMENTS: &str = "comments";
/// How many files of one command are read, for a glob can name thousands.
const MOST_FILES: usize = 50;

/// The files to look at after the batch, each as it was before.
type Watched = BTreeMap<PathBuf, Snapshot>;

impl Advisory<'_> {
    pub fn writes(&mut self, writes: &[FileWrite]) -> Result<Verdict> {
        if writes.is_empty() {
            return Ok(Verdict::Pass);
        }
        let (fence, mut verdict) = (self.fence, Verdict::Pass);
        for write in writes.iter().filter(|write| !write.only_if_absent || !write.path.exists()).take(MOST_FILES) {
            verdict.tighten(self.write(write)?);
        }
        verdict.tighten(protected::judge(writes, &fence.project, &Machine::new(fence), &fence.config));
        Ok(verdict)
    }

    fn write(&mut self, write: &FileWrite) -> Result<Verdict> {
        let (session, path) = (self.fence.session(), &self.fence.short(&write.path));
        // A copy adds nothing that the agent wrote, and a command's output is not known yet.
        let is_unseen = write.change == Change::Edit || write.text.is_empty();
        if write.change == Change::Remove || (is_unseen && !self.advisor().has_rules_for(path)) || write.from.is_some()
        {
            return Ok(Verdict::Pass);
        }
        let before = &text_of(&write.path);
        let own_comments = &self.own_comments();
        let advisor = Advisor { own_comments, ..self.advisor() };
        let mut findings = Vec::new();
        if !is_unseen {
            let after =
                &if write.change == Change::Append { format!("{before}{}", write.text) } else { write.text.clone() };
            let edit = Edit { path, before, after };
            let unreadable;
            (findings, unreadable) = advisor.edit(&edit);
            let notice = unreadable.map(|why| format!("{path} was not checked for risky changes, since {why}."));
            self.for_user.extend(notice.filter(|notice| session.is_first(notice)));
            let added = edit.new_comments();
            if !added.is_empty() {
                session.update(COMMENTS, |own: &mut Vec<u64>| own.extend(added))?;
            }
        }
        if is_unseen || !findings.is_empty() {
            let watch = |watched: &mut Watched| {
                _ = watched.entry(write.path.clone()).or_insert_with(|| advisor.snapshot(path, before))
            };
            session.update(&self.watched(), watch)?;
        }
        Ok(self.decide(&findings))
    }

    /// An edit that was refused, failed or has been put right leaves nothing to say.
    pub fn after_batch(&mut self) {
        let watched: Watched = self.fence.session().take(&self.watched());
        if watched.is_empty() {
            return;
        }
        let advisor = Advisor { own_comments: &self.own_comments(), ..self.advisor() };
        let gained = |(path, old): (PathBuf, _)| advisor.since(&self.fence.short(&path), old, &text_of(&path)).0;
        let findings: Vec<_> = watched.into_iter().flat_map(gained).collect();
        self.log(&findings);
        let mut findings = self.fresh(&self.told(), findings);
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.rule.severity));
        let most = self.fence.config.max_inline_findings;
        if !findings.is_empty() && most > 0 {
            let mut lines =
                vec!["[keyfence] Your edits add these risks. Fix each, or tell the user why it is safe.".to_owned()];
            lines.extend(findings.iter().take(most).map(|finding| format!("- {finding}")));
            lines.extend(
                (findings.len() > most).then(|| format!("`keyfence report` lists {} more.", findings.len() - most)),
            );
            self.for_agent.push(lines.join("\n"));
        }
    }

    pub(super) fn own_comments(&self) -> Vec<u64> {
        self.fence.session().read(COMMENTS)
    }

    fn watched(&self) -> String {
        format!("watched-{}", self.agent)
    }
}
