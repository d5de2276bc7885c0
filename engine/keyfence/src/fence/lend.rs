//! Lends values to a call that has been judged, and keeps what the user has agreed to.

use anyhow::{Context, Result, bail};
use policy::{Approval, Target, Use};
use vault::log::{Event, Line};
use vault::{Entry, Loan, Standing};

use super::Fence;

impl Fence {
    /// Issues the grant of one call. Whoever redeems it must show `text`: the command, or the call's id.
    /// Returns the names that it lends, in order.
    pub fn lend(&self, call: &str, text: &str, uses: &[Use], tool: &str) -> Result<Vec<String>> {
        let (mut loans, mut aliases) = (Vec::new(), Vec::new());
        for Use { name, exported } in uses {
            let Some(entry) = self.known.named(name) else { continue };
            match entry.standing {
                Standing::Own | Standing::Foreign => {}
                Standing::Superseded | Standing::Allowed => continue,
                Standing::Brokered => bail!("{name} is lent only by `keyfence run` and `keyfence request`"),
                Standing::Revoked => bail!("{name} has been revoked. Ask the user for a new credential"),
            }
            let value = self.value_of(&entry).with_context(|| format!("{name} cannot be read"))?;
            loans.extend(value.map(|value| Loan { name: name.clone(), exported: *exported, value }));
            aliases.extend(entry.holder.map(|holder| holder.alias));
        }
        let names: Vec<_> = loans.iter().map(|loan| loan.name.clone()).collect();
        if loans.is_empty() {
            return Ok(names);
        }
        self.session().grant(call, text, &loans)?;
        if !aliases.is_empty() {
            _ = self.store().mark_used(aliases);
        }
        self.log(Line::new(Event::Used, tool, names.clone()));
        Ok(names)
    }

    /// The saved logins that a command mentions. They are no secrets, so the guard does not follow them.
    pub fn logins_in(&self, command: &str) -> Vec<Use> {
        let is_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let expansions = command.split('$').skip(1).map(|rest| rest.trim_start_matches('{'));
        let names = expansions.filter_map(|rest| rest.trim_start_matches("env:").split(|c| !is_name(c)).next());
        let is_login =
            |entry: Entry| entry.confidence.is_none() && entry.holder.is_some() && entry.standing == Standing::Own;
        let names: std::collections::BTreeSet<_> =
            names.filter(|name| self.known.named(name).is_some_and(is_login)).collect();
        names.into_iter().map(|name| Use { name: name.into(), exported: false }).collect()
    }

    /// Keeps approvals on the secrets' records. A secret that only stood in a file gets a record now.
    pub fn keep_approvals(&self, approvals: &[Approval]) -> Result<()> {
        for Approval { secret: name, target } in approvals {
            let Some(entry) = self.known.named(name) else { continue };
            let Some(value) = self.value_of(&entry)? else { continue };
            self.store().capture(|records| {
                let record = self.record_of(records, name, &value);
                match target {
                    Target::Host(host) if !record.hosts.contains(host) => record.hosts.push(host.clone()),
                    Target::Tool(tool) if !record.tools.contains(tool) => record.tools.push(tool.clone()),
                    _ => {}
                }
            })?;
        }
        Ok(())
    }
}
