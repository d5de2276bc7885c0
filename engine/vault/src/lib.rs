//! All that keyfence stores.
