//! Bash or PowerShell text to one command model.
