//! Throw-away worlds, made-up secrets and a scripted Claude Code for tests.
