//! The files of a request, as the library reads them.

use seongbun_proto::common::v1::File;
use seongbun_reference::dictionaries::Dictionaries;
use seongbun_reference::files::{Loaded, UserFile};
use seongbun_runtime::{Kind, Result};

pub fn user_file(file: &File) -> UserFile<'_> {
    UserFile {
        name: &file.name,
        content: &file.content,
        encoding: &file.encoding,
    }
}

pub fn load(files: &[File]) -> Result<Loaded> {
    Loaded::of(files.iter().map(user_file)).map_err(|error| Kind::Invalid.error(error))
}

pub fn with_files(dictionaries: &Dictionaries, files: &[File]) -> Result<Dictionaries> {
    let replaced = dictionaries.with_files(files.iter().map(user_file));
    replaced.map_err(|error| Kind::Invalid.error(error))
}
