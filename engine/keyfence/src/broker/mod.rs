//! Lends a record's authority for one operation, as its policy allows, and never shows its values.

pub mod alias;
