//! The two adapters between Claude Code and the fence. Only they know its JSON.
//!
//! [`hook`] answers one command hook. [`serve`] answers the hooks module for as long as a session lasts. [`shell`] is
//! the line that the agent's shell runs before each command, and the command that it calls.

mod advise;
pub mod client;
pub mod conversation;
pub mod disk;
mod event;
mod excerpt;
mod failure;
pub mod hook;
mod mcp;
pub mod open_routes;
mod powershell;
mod prompt;
mod reply;
mod result;
pub mod serve;
mod session;
pub mod setup;
pub mod shell;
mod tool;
