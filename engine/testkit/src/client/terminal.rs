//! The interactive client in a tmux server of its own, for what print mode lacks: pastes, `!` mode and dialogs.

use std::process::Command;
use std::time::{Duration, Instant};

use super::run::holds;
use super::{Client, Run};
use crate::process::poll;
use crate::{Output, finish, require_program};

pub struct Terminal<'a> {
    client: &'a Client,
}

impl<'a> Terminal<'a> {
    pub(super) fn open(client: &'a Client, program: &Command) -> Terminal<'a> {
        let terminal = Terminal { client };
        let mut tmux = terminal.command();
        tmux.args(["new-session", "-d", "-x", "160", "-y", "100"]).arg(program.get_program()).args(program.get_args());
        finish(&mut tmux, "").ok();
        terminal.wait_for("❯");
        terminal
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-J", "-S", "-"], "").stdout.trim_end().to_owned()
    }

    pub fn coloured_screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-e"], "").ok()
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        self.tmux(&["resize-window", "-x", &columns.to_string(), "-y", &rows.to_string()], "").ok();
    }

    /// Presses a key by its tmux name, such as `Enter`.
    pub fn press(&self, key: &str) {
        self.tmux(&["send-keys", key], "").ok();
    }

    /// Types one line. Keys that arrive in a burst count as a paste, so this waits until the client has drawn them.
    pub fn type_text(&self, text: &str) {
        let before = self.screen();
        self.tmux(&["send-keys", "-l", "--", text], "").ok();
        let last_word = text.rsplit(' ').next().unwrap_or(text);
        self.wait(text, |screen| screen != before && screen.contains(last_word));
    }

    /// Pastes enough lines for the client to fold them.
    pub fn paste(&self, text: &str) {
        self.tmux(&["load-buffer", "-"], text).ok();
        self.tmux(&["paste-buffer", "-p"], "").ok();
        self.wait_for("[Pasted text");
    }

    pub fn submit(&self, text: &str) {
        self.type_text(text);
        let is_in_the_box =
            |screen: &str| screen.lines().rfind(|line| line.contains('❯')).is_some_and(|line| line.contains(text));
        self.press_enter_while(text, is_in_the_box);
    }

    /// Takes the first choice of the dialog that shows `text`.
    pub fn confirm(&self, text: &str) {
        let is_open = |screen: &str| screen.contains("1. Yes") && screen.contains(text);
        self.wait(text, is_open);
        self.press_enter_while(text, is_open);
    }

    /// The client ignores a key that comes too soon after a dialog has opened or after other keys.
    fn press_enter_while(&self, what: &str, is_waiting: impl Fn(&str) -> bool) {
        let mut pressed = Instant::now();
        self.press("Enter");
        let is_over = poll(|| {
            let is_over = !is_waiting(&self.screen());
            if !is_over && pressed.elapsed() > Duration::from_secs(3) {
                self.press("Enter");
                pressed = Instant::now();
            }
            is_over.then_some(())
        });
        assert!(is_over.is_some(), "{what:?} was never taken:\n{}", self.screen());
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait(text, |screen| screen.contains(text));
    }

    #[track_caller]
    pub fn wait_until_model_saw(&self, text: &str) {
        self.wait(text, |_| self.client.traffic().model.requests.iter().any(|request| holds(request, text)));
    }

    /// Lets the client exit in good order, so that it writes its files.
    pub fn close(self) -> Run {
        let screen = self.screen();
        self.tmux(&["run-shell", "kill #{pane_pid}"], "");
        poll(|| (self.tmux(&["has-session"], "").code != Some(0)).then_some(())).expect("the client exits");
        self.client.end_run(screen)
    }

    #[track_caller]
    fn wait(&self, what: &str, has_come: impl Fn(&str) -> bool) {
        let came = poll(|| has_come(&self.screen()).then_some(()));
        assert!(came.is_some(), "{what:?} never came:\n{}", self.screen());
    }

    fn tmux(&self, args: &[&str], input: &str) -> Output {
        finish(self.command().args(args), input)
    }

    fn command(&self) -> Command {
        let world = &self.client.world;
        let mut tmux = world.command(require_program("tmux"));
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(world.root.join("tmux"));
        tmux
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"], "");
    }
}
