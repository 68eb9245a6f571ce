//! Names of one script and length, and a quick way to rule out most of them as near another.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::EntryId;
use crate::fold::is_hangul;

const BLOCK: usize = u64::BITS as usize;

pub struct Listed {
    /// With every spelling variant in its first form.
    pub letters: Box<[char]>,
    /// See [`crate::distance::sounds`].
    pub sounds: u64,
    pub entry: EntryId,
    /// A plant's everyday name. Those are near each other, as bilberry and bayberry are.
    pub is_everyday: bool,
}

#[derive(Default)]
pub struct TypoCandidates {
    names: Vec<(u128, Listed)>,
    /// For each bit of a signature and each 64 names, which of them have it.
    columns: Vec<Vec<u64>>,
}

impl TypoCandidates {
    pub fn add(&mut self, listed: Listed) {
        let place = self.names.len();
        let bits = signature(&listed.letters);
        if place.is_multiple_of(BLOCK) {
            self.columns.resize(u128::BITS as usize, Vec::new());
            for column in &mut self.columns {
                column.push(0);
            }
        }
        for bit in ones(bits) {
            self.columns[bit][place / BLOCK] |= 1 << (place % BLOCK);
        }
        self.names.push((bits, listed));
    }

    /// The names whose signatures lack at most so many of these bits, with those signatures.
    pub fn lacking(&self, wanted: u128, most: usize) -> impl Iterator<Item = &(u128, Listed)> {
        let blocks = self.names.len().div_ceil(BLOCK);
        // Row n has the names that lack at least n of the bits so far.
        let mut rows = vec![0; (most + 2) * blocks];
        rows[..blocks].fill(u64::MAX);
        for column in ones(wanted).filter_map(|bit| self.columns.get(bit)) {
            for row in (0..=most).rev() {
                let (fewer, more) = rows[row * blocks..].split_at_mut(blocks);
                for ((more, fewer), have) in more.iter_mut().zip(fewer).zip(column) {
                    *more |= *fewer & !have;
                }
            }
        }
        let blocks = rows
            .into_iter()
            .skip((most + 1) * blocks)
            .zip(self.names.chunks(BLOCK));
        blocks.flat_map(|(too_many, names)| {
            ones((!too_many).into()).map_while(|place| names.get(place))
        })
    }
}

/// The places of the bits that are set.
fn ones(mut bits: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

pub fn is_latin(letters: &[char]) -> bool {
    !letters.iter().copied().any(is_hangul)
}

/// A bit for each syllable or pair of Latin letters. Near names differ in few bits.
pub fn signature(letters: &[char]) -> u128 {
    let width = if is_latin(letters) { 2 } else { 1 };
    letters
        .windows(width)
        .fold(0, |bits, window| bits | 1 << (hash(window) % 128))
}

pub fn hash(letters: &[char]) -> u64 {
    FixedState::with_seed(0).hash_one(letters)
}
