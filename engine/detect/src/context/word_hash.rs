// The word table's hash, included by both the build script that fills the table and the code that reads it.

/// In bytes.
const LONGEST_WORD: usize = 32;

fn word_hash(word: &[u8]) -> usize {
    let hash = word.iter().fold(0u32, |hash, &byte| (hash.rotate_left(5) ^ u32::from(byte)).wrapping_mul(0x9e37_79b9));
    (hash >> 16) as usize
}
