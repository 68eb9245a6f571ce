//! Hashes that are stored, and so must mean the same in every build.

const HEX_DIGITS: usize = 32;

/// A hash of named fields.
/// Each has its length before it, so that no two lists of fields run together alike.
pub struct Fingerprint(blake3::Hasher);

impl Fingerprint {
    /// Raise `version` when the same fields would now give another result.
    pub fn new(subject: &str, version: u32) -> Self {
        Self(blake3::Hasher::new()).with(subject, version.to_le_bytes())
    }

    pub fn with(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        for bytes in [name.as_bytes(), value.as_ref()] {
            self.0.update(&(bytes.len() as u64).to_le_bytes());
            self.0.update(bytes);
        }
        self
    }

    /// 128 bits of BLAKE3, in hex.
    pub fn finish(self) -> String {
        self.0.finalize().to_hex()[..HEX_DIGITS].to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::Fingerprint;

    #[test]
    fn a_moved_boundary_a_name_or_a_version_gives_another_hash() {
        let hash = |version, fields: &[(&str, &str)]| {
            fields
                .iter()
                .fold(Fingerprint::new("test", version), |hash, (name, value)| {
                    hash.with(name, value)
                })
                .finish()
        };
        let first = hash(1, &[("a", "xy"), ("b", "z")]);
        assert_eq!(first, hash(1, &[("a", "xy"), ("b", "z")]));
        assert_ne!(first, hash(1, &[("a", "x"), ("b", "yz")]));
        assert_ne!(first, hash(1, &[("a", "xy"), ("c", "z")]));
        assert_ne!(first, hash(2, &[("a", "xy"), ("b", "z")]));
    }
}
