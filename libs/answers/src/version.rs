//! Names the reference data that answers.

use seongbun_proto::normalizer::v1::Reference;
use seongbun_reference::files::UserFile;
use seongbun_reference::{ANNEXES, matcher_version};

const DIGITS: usize = 16;

pub fn reference(version: String, built_in_list: bool) -> Reference {
    Reference {
        version,
        starter_only: false,
        annexes_loaded: ANNEXES.map(str::to_owned).into(),
        matcher_version: matcher_version().to_owned(),
        built_in_list,
    }
}

/// That of the built-in lists alone, with or without a lake.
pub fn built_in_version() -> String {
    of_files(&[])
}

pub fn of_files(files: &[UserFile]) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(matcher_version().as_bytes());
    for file in files {
        for field in [file.name.as_bytes(), file.encoding.as_bytes(), file.content] {
            hasher.update(blake3::hash(field).as_bytes());
        }
    }
    hasher.finalize().to_hex()[..DIGITS].to_owned()
}
