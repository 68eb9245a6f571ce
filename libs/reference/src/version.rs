//! Names the matcher, so that a batch can tell when the same label would now be read otherwise.

use std::sync::LazyLock;

use crate::built_in::{ADDITIONS_FILE, ANNEXES_FILE, COSING_FILE, LIST_FILES, MFDS_FILE};

/// Raise it with each change of code that changes a reading or a fact. A test fails until then.
const REVISION: u32 = 4;
const HASH_DIGITS: usize = 12;

/// The revision of the code, and a hash of the rules and the built-in lists.
pub fn matcher_version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        let tables = [
            ("mfds", MFDS_FILE),
            ("additions", ADDITIONS_FILE),
            ("cosing", COSING_FILE),
            ("annexes", ANNEXES_FILE),
        ];
        let rules = seongbun_label::RULE_FILES.map(|file| ("rules", file));
        let mut hasher = blake3::Hasher::new();
        for field in tables
            .iter()
            .chain(&rules)
            .chain(LIST_FILES)
            .flat_map(|(name, file)| [name, file])
        {
            hasher.update(&(field.len() as u64).to_le_bytes());
            hasher.update(field.as_bytes());
        }
        format!("{REVISION}-{}", &hasher.finalize().to_hex()[..HASH_DIGITS])
    });
    &VERSION
}
