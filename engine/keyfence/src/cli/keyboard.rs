//! Reads values from a person at a terminal, without showing them.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyEvent, KeyModifiers};
use crossterm::{ExecutableCommand, terminal};
use detect::Secret;

/// Windows allows no longer variable.
const LONGEST: usize = 32_000;
/// Keys that follow a line break this closely were pasted with it.
const PASTE_GAP: Duration = Duration::from_millis(100);

/// Where a value ends. A line break within a marked paste, or within a PEM block, never ends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Enter,
    /// At an Enter that nothing follows at once, for terminals that do not mark a paste.
    LastEnter,
    CtrlD,
}

/// Echo is off for as long as it lives, so that nothing typed ahead between two questions shows.
pub struct Keyboard(());

impl Keyboard {
    pub fn take() -> Result<Self> {
        terminal::enable_raw_mode()?;
        // Older consoles lack it.
        _ = io::stderr().execute(EnableBracketedPaste);
        Ok(Self(()))
    }

    /// May be empty.
    pub fn ask(&mut self, question: &str, end: End) -> Result<Secret> {
        write!(io::stderr(), "{question}: ")?;
        let typed = read(end);
        let lines = typed.as_ref().map_or(0, |typed| typed.expose().lines().count());
        write!(io::stderr(), "{}\r\n", if lines > 1 { format!("({lines} lines)") } else { String::new() })?;
        typed
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        _ = io::stderr().execute(DisableBracketedPaste);
        _ = terminal::disable_raw_mode();
    }
}

fn read(end: End) -> Result<Secret> {
    let (mut text, mut follows_return) = (String::with_capacity(LONGEST), false);
    loop {
        let KeyEvent { code, modifiers, .. } = match event::read()? {
            Event::Key(key) if !key.is_release() => key,
            Event::Paste(pasted) => {
                text += &pasted.replace("\r\n", "\n").replace('\r', "\n");
                continue;
            }
            _ => continue,
        };
        // Windows reports AltGr as Ctrl and Alt.
        let is_control = modifiers.contains(KeyModifiers::CONTROL) && !modifiers.contains(KeyModifiers::ALT);
        let is_second_half = std::mem::replace(&mut follows_return, code == KeyCode::Enter);
        match (code, is_control) {
            (KeyCode::Char('c'), true) => bail!("cancelled, and nothing was changed"),
            (KeyCode::Char('d'), true) => break,
            (KeyCode::Char('u'), true) => text.clear(),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => _ = text.pop(),
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => {
                if !(is_second_half && is_control) {
                    text.push('\n');
                }
                let goes_on = end == End::CtrlD || is_in_pem_block(&text);
                if !(goes_on || end == End::LastEnter && event::poll(PASTE_GAP)?) {
                    break;
                }
            }
            (KeyCode::Tab, _) => text.push('\t'),
            (KeyCode::Char(character), false) => text.push(character),
            _ => {}
        }
    }
    let text = Secret::new(text);
    ensure!(text.expose().len() <= LONGEST, "a value has at most {LONGEST} bytes");
    ensure!(!text.expose().contains('\0'), "a value is text, and cannot hold a zero byte");
    Ok(Secret::new(text.expose().trim_matches(['\n', '\u{feff}'])))
}

fn is_in_pem_block(text: &str) -> bool {
    text.len() <= LONGEST && text.rfind("-----BEGIN ").is_some_and(|start| !text[start..].contains("-----END "))
}
