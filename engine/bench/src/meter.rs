//! Measures programs, and prints the figures as Markdown.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use testkit::World;
use wait4::Wait4;

/// A program with its input.
pub struct Job {
    world: World,
    argv: Vec<OsString>,
    input: PathBuf,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub cpu_ms: f64,
    pub wall_ms: f64,
}

impl Job {
    pub fn new(world: &World, program: impl Into<OsString>, arguments: &[&str], input: &str) -> Self {
        let argv = [program.into()].into_iter().chain(arguments.iter().map(Into::into)).collect();
        Self { world: world.clone(), argv, input: world.write(world.root.join(testkit::fake("~uuid")), input) }
    }

    pub fn keyfence(world: &World, arguments: &[&str], input: &str) -> Self {
        Self::new(world, &world.engine, arguments, input)
    }

    fn command(&self, argv: &[OsString]) -> Command {
        let mut command = self.world.command(&argv[0]);
        command.args(&argv[1..]).stdin(File::open(&self.input).expect("the input")).stdout(Stdio::null());
        command
    }

    pub fn run(&self) -> Cost {
        let (mut command, start) = (self.command(&self.argv), Instant::now());
        let ended =
            command.stderr(Stdio::null()).spawn().and_then(|mut child| child.wait4()).expect("the program runs");
        // 1 is "found something". Timing a program that fails would flatter it.
        assert!(matches!(ended.status.code(), Some(0 | 1 | 200)), "{:?} ended with {}", self.argv, ended.status);
        let cpu_ms = (ended.rusage.utime + ended.rusage.stime).as_secs_f64() * 1e3;
        Cost { cpu_ms, wall_ms: start.elapsed().as_secs_f64() * 1e3 }
    }

    /// A child's peak counts its parent's memory too, so a small parent takes this one.
    pub fn peak_mb(&self) -> f64 {
        let argv = [&["/usr/bin/time", "-f", "\n%M"].map(OsString::from), &self.argv[..]].concat();
        let report = String::from_utf8_lossy(&self.command(&argv).output().expect("time runs").stderr).into_owned();
        report.lines().last().and_then(|kb| kb.parse::<f64>().ok()).expect("time's report") / 1024.0
    }
}

/// The median cost of each job. They run turn about, so that a busy moment hits all alike, after one run to warm up.
pub fn race<const JOBS: usize>(rounds: usize, jobs: [&Job; JOBS]) -> [Cost; JOBS] {
    let runs: Vec<_> = (0..=rounds).map(|_| jobs.map(Job::run)).collect();
    std::array::from_fn(|job| {
        let costs = || runs[1..].iter().map(|run| run[job]);
        Cost { cpu_ms: median(costs().map(|cost| cost.cpu_ms)), wall_ms: median(costs().map(|cost| cost.wall_ms)) }
    })
}

pub fn median(figures: impl Iterator<Item = f64>) -> f64 {
    let mut figures: Vec<_> = figures.collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

pub fn heading(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
}

pub fn row(name: &str, figures: &[f64]) {
    let digits = |figure: f64| usize::from(figure < 100.0) + usize::from(figure < 1.0);
    let cells: Vec<_> = figures.iter().map(|figure| format!("{figure:.*}", digits(*figure))).collect();
    println!("| {name} | {} |", cells.join(" | "));
}
