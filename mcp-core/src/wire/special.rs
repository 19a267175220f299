//! Finding the bytes of a long text that cannot stand for themselves in a JSON string.

const BLOCK: usize = 64;

/// The places of the quotes, backslashes and control characters, from `from` on.
///
/// They are marked a block at a time, so that finding one does not wait for the one before.
#[inline(always)]
pub(super) fn special_bytes(bytes: &[u8], from: usize) -> impl Iterator<Item = usize> {
    let (mut next_block, mut marks) = (from, 0_u64);
    std::iter::from_fn(move || {
        while marks == 0 {
            marks = mark(bytes.get(next_block..).filter(|rest| !rest.is_empty())?);
            next_block += BLOCK;
        }
        let place = next_block - BLOCK + marks.trailing_zeros() as usize;
        marks &= marks - 1;
        Some(place)
    })
}

/// A bit for each special byte in the first block. Compilers turn this form into vector code.
#[inline(always)]
fn mark(rest: &[u8]) -> u64 {
    let mut padded = [b' '; BLOCK];
    let block = rest.first_chunk().unwrap_or_else(|| {
        padded[..rest.len()].copy_from_slice(rest);
        &padded
    });
    let flags = block.map(|byte| u8::from((byte < b' ') | (byte == b'"') | (byte == b'\\')));
    // The product has the low bits of eight bytes in its top byte.
    let gather = |word| u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    (flags.as_chunks().0.iter().rev()).fold(0, |marks, &word| marks << 8 | gather(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_special_byte_is_found_wherever_it_is() {
        let bytes: Vec<u8> = (0..=u8::MAX).chain([b'"'; 70]).chain(*b"a\\").collect();
        for from in 0..=bytes.len() + 1 {
            let is_special = |&at: &usize| matches!(bytes[at], ..b' ' | b'"' | b'\\');
            let expected: Vec<_> = (from..bytes.len()).filter(is_special).collect();
            assert_eq!(special_bytes(&bytes, from).collect::<Vec<_>>(), expected);
        }
    }
}
