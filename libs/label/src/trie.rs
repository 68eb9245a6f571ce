//! A path-compressed trie of letters.
//!
//! A name can start only where a word starts or another name ends, so the walk from each such place
//! finds all that matters. Aho-Corasick would also report every short name inside a long one, and
//! its failure links take most of a second to build.

/// No value, or no node.
const NONE: u32 = u32::MAX;
const HEADER: usize = 3;

/// Nodes lie in one array, depth first, so that a walk touches few cache lines. Each has its value, the
/// numbers of its letters and of its children, its letters, its children's first letters, and their places.
pub struct Trie {
    cells: Vec<u32>,
    /// The place of the node that each first letter leads to, by its code. A search among a thousand would be slow.
    roots: Vec<u32>,
}

impl Trie {
    /// The keys must differ, and none may be empty.
    pub fn new(mut keys: Vec<(&[char], u32)>) -> Self {
        keys.sort_unstable();
        // Each has the keys under a node, how many letters lead to it, and the cell that is to hold its place.
        let mut pending = Vec::from_iter(keys.chunk_by(|(a, _), (b, _)| a[0] == b[0]).map(|keys| (keys, 1, None)));
        let (mut cells, mut roots) = (Vec::new(), vec![NONE; keys.last().map_or(0, |(key, _)| key[0] as usize + 1)]);
        while let Some((keys, depth, link)) = pending.pop() {
            let (first, last, place) = (keys[0].0, keys[keys.len() - 1].0, cells.len() as u32);
            match link {
                Some(link) => cells[link] = place,
                None => roots[first[0] as usize] = place,
            }
            let shared = &first[..first.iter().zip(last).take_while(|(a, b)| a == b).count()];
            let (value, longer) = match keys {
                [(key, value), longer @ ..] if key.len() == shared.len() => (*value, longer),
                _ => (NONE, keys),
            };
            let children = Vec::from_iter(longer.chunk_by(|(a, _), (b, _)| a[shared.len()] == b[shared.len()]));
            cells.extend([value, (shared.len() - depth) as u32, children.len() as u32]);
            cells.extend(shared[depth..].iter().map(|&letter| u32::from(letter)));
            cells.extend(children.iter().map(|keys| u32::from(keys[0].0[shared.len()])));
            let links = cells.len()..cells.len() + children.len();
            cells.resize(links.end, 0);
            pending
                .extend(children.into_iter().zip(links).rev().map(|(keys, link)| (keys, shared.len() + 1, Some(link))));
        }
        cells.shrink_to_fit();
        Self { cells, roots }
    }

    pub fn get(&self, key: &[char]) -> Option<u32> {
        let mut found = None;
        self.each_prefix(key, |length, value| found = (length == key.len()).then_some(value));
        found
    }

    /// Gives the length and the value of each key that the text starts with, shortest first.
    pub fn each_prefix(&self, text: &[char], mut visit: impl FnMut(usize, u32)) {
        let root = text.first().and_then(|&first| self.roots.get(first as usize)).filter(|&&root| root != NONE);
        let Some((mut node, mut rest)) = root.map(|&root| (root as usize, &text[1..])) else { return };
        while let Some((&[value, letters, children], cells)) = self.cells[node..].split_first_chunk::<HEADER>() {
            let (letters, cells) = cells.split_at(letters as usize);
            let Some((printed, after)) = rest.split_at_checked(letters.len()) else { return };
            if printed.iter().zip(letters).any(|(&printed, &listed)| u32::from(printed) != listed) {
                return;
            }
            if value != NONE {
                visit(text.len() - after.len(), value);
            }
            let Some((&next, after)) = after.split_first() else { return };
            let (firsts, places) = cells.split_at(children as usize);
            let Ok(child) = firsts.binary_search(&next.into()) else { return };
            (node, rest) = (places[child] as usize, after);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(256) })]

        #[test]
        fn it_finds_what_a_search_of_the_list_finds(keys in prop::collection::btree_set("[ab가]{1,6}", 0..30), text in "[ab가]{0,8}") {
            let (keys, text) = (Vec::from_iter(keys.iter().map(|key| Vec::from_iter(key.chars()))), Vec::from_iter(text.chars()));
            let keys = Vec::from_iter(keys.iter().map(Vec::as_slice).zip(0..));
            let (trie, mut found) = (Trie::new(keys.clone()), Vec::new());
            trie.each_prefix(&text, |length, value| found.push((&text[..length], value)));
            prop_assert_eq!(found, Vec::from_iter(keys.iter().copied().filter(|(key, _)| text.starts_with(key))));
            prop_assert!(keys.iter().all(|(key, value)| trie.get(key) == Some(*value)));
        }
    }
}
