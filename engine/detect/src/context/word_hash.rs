// The word table's hash, included by both the build script that fills the table and the code that reads it.

/// In bytes.
const LONGEST_WORD: usize = 32;

/// Of a word's first sixteen bytes, without a loop whose end the processor would have to guess.
fn word_hash(word: &[u8; LONGEST_WORD]) -> usize {
    let (eights, _) = word.as_chunks::<8>();
    let mixed = u64::from_le_bytes(eights[0]) ^ u64::from_le_bytes(eights[1]).rotate_left(29);
    ((mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}
