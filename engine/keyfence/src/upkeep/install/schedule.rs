//! Has the system's own scheduler run `keyfence maintain --apply` each day.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use vault::Places;

use super::step::Call;
use super::{Step, command};
use crate::host::client;

const JOB: &str = "keyfence-maintain";
/// They say where things are, and a scheduler would not pass them on.
const CARRIED: [&str; 5] =
    ["KEYFENCE_VAULT_KEY_FILE", "KEYFENCE_CONFIG", "CLAUDE_CONFIG_DIR", "XDG_DATA_HOME", "XDG_CACHE_HOME"];

#[derive(Clone, Copy)]
enum Scheduler {
    Systemd,
    Launchd,
    Windows,
}

fn scheduler() -> Option<(Scheduler, PathBuf)> {
    let all = [(Scheduler::Launchd, "launchctl"), (Scheduler::Windows, "schtasks"), (Scheduler::Systemd, "systemctl")];
    all.into_iter().find_map(|(scheduler, program)| Some((scheduler, which::which(program).ok()?)))
}

fn unit(places: &Places, kind: &str) -> PathBuf {
    let config = env::var_os("XDG_CONFIG_HOME").map_or_else(|| places.home.join(".config"), PathBuf::from);
    config.join(format!("systemd/user/{JOB}.{kind}"))
}

fn agent(places: &Places) -> PathBuf {
    places.home.join(format!("Library/LaunchAgents/{JOB}.plist"))
}

fn batch_file(places: &Places) -> PathBuf {
    places.data.join(format!("{JOB}.cmd"))
}

pub fn add(places: &Places) -> Result<Vec<Step>> {
    let (scheduler, program) = scheduler()
        .context("there is no systemd, launchd or Task Scheduler. Have cron run `keyfence maintain --apply`")?;
    let (mut launcher, mut steps) = (client::launcher()?, Vec::new());
    if command::is_cached(places, &launcher) {
        steps.extend(command::link_steps(places, &launcher)?);
        launcher = command::link(places);
    }
    let text = |path: &Path| {
        let text = path.to_str().filter(|text| !text.contains(char::is_control)).map(str::to_owned);
        text.with_context(|| format!("{path:?} cannot be written into a schedule"))
    };
    let carried = CARRIED.into_iter().filter_map(|name| Some((name, std::path::absolute(env::var_os(name)?).ok()?)));
    let variables = carried.map(|(name, path)| Ok((name, text(&path)?))).collect::<Result<Vec<_>>>()?;
    let (launcher, call) = (text(&launcher)?, |arguments: &[&str]| Call::new(&program, arguments));
    match scheduler {
        Scheduler::Systemd => steps.extend([
            Step::Write(unit(places, "service"), service(&launcher, &variables)),
            Step::Write(unit(places, "timer"), TIMER.into()),
            Step::Run(call(&["--user", "daemon-reload"])),
            Step::Run(call(&["--user", "enable", "--now", &format!("{JOB}.timer")])),
        ]),
        Scheduler::Launchd => steps.extend([
            Step::Write(agent(places), property_list(&launcher, &variables)),
            Step::Try(call(&["unload", &text(&agent(places))?])),
            Step::Run(call(&["load", "-w", &text(&agent(places))?])),
        ]),
        Scheduler::Windows => {
            let task = format!("\"{}\"", text(&batch_file(places))?);
            ensure!(task.len() < 262, "{task} is too long for Task Scheduler");
            steps.extend([
                Step::Write(batch_file(places), batch(&launcher, &variables)),
                Step::Run(call(&["/Create", "/F", "/SC", "DAILY", "/ST", "12:30", "/TN", JOB, "/TR", &task])),
            ]);
        }
    }
    Ok(steps)
}

pub fn remove(places: &Places) -> Vec<Step> {
    let files = [unit(places, "timer"), unit(places, "service"), agent(places), batch_file(places)];
    let removals: Vec<_> = files.into_iter().filter(|file| file.exists()).map(Step::Remove).collect();
    let Some((scheduler, program)) = scheduler().filter(|_| !removals.is_empty()) else { return removals };
    let call = |arguments: &[&str]| Step::Try(Call::new(&program, arguments));
    let (stop, reload) = match scheduler {
        Scheduler::Systemd => {
            (call(&["--user", "disable", "--now", &format!("{JOB}.timer")]), Some(call(&["--user", "daemon-reload"])))
        }
        Scheduler::Launchd => (call(&["unload", &agent(places).to_string_lossy()]), None),
        Scheduler::Windows => (call(&["/Delete", "/F", "/TN", JOB]), None),
    };
    [stop].into_iter().chain(removals).chain(reload).collect()
}

const TIMER: &str = "[Unit]\nDescription=Daily keyfence maintenance\n\n\
    [Timer]\nOnCalendar=daily\nPersistent=true\nRandomizedDelaySec=1h\n\n[Install]\nWantedBy=timers.target\n";

fn service(launcher: &str, variables: &[(&str, String)]) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"));
    let settings =
        variables.iter().map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))));
    // systemd refuses quotes in a program's own path, and takes them in an argument.
    let command = format!("/usr/bin/env {} maintain --apply", quoted(launcher).replace('$', "$$"));
    let settings: String = settings.collect();
    format!(
        "[Unit]\nDescription=keyfence maintenance\n\n[Service]\nType=oneshot\nNice=10\n{settings}ExecStart={command}\n"
    )
}

fn property_list(launcher: &str, variables: &[(&str, String)]) -> String {
    let string = |text: &str| {
        format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
    };
    let variables: String =
        variables.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value))).collect();
    let arguments = [launcher, "maintain", "--apply"].map(string).concat();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>{JOB}</string>
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>EnvironmentVariables</key><dict>{variables}</dict>
  <key>StartCalendarInterval</key><dict><key>Hour</key><integer>12</integer><key>Minute</key><integer>30</integer></dict>
  <key>ProcessType</key><string>Background</string>
</dict>
</plist>
"#
    )
}

fn batch(launcher: &str, variables: &[(&str, String)]) -> String {
    let settings = variables.iter().map(|(name, value)| format!("@set \"{name}={value}\"\r\n"));
    // A batch file is read in the console's code page, and a task starts in the system folder.
    let lines = format!("{}@\"{launcher}\" maintain --apply\r\n", settings.collect::<String>()).replace('%', "%%");
    format!("@chcp 65001 >nul\r\n@cd /d \"%USERPROFILE%\"\r\n{lines}")
}
