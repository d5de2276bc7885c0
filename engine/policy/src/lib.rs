//! An action and facts about the world to a verdict.
