//! Bytes as text, in the encoding that the user names.

use crate::error::Error;

/// Bytes as text, without a byte order mark.
pub fn decode<'a>(content: &'a [u8], encoding: &str) -> Result<std::borrow::Cow<'a, str>, Error> {
    match named_encoding(encoding)?.decode(content) {
        (text, _, false) => Ok(text),
        (_, used, true) => Err(Error::Encoding(used.name())),
    }
}

/// An empty name is UTF-8.
pub fn named_encoding(name: &str) -> Result<&'static encoding_rs::Encoding, Error> {
    let label = if name.is_empty() {
        "utf-8".into()
    } else {
        name.to_lowercase().replace("cp949", "euc-kr")
    };
    encoding_rs::Encoding::for_label(label.as_bytes())
        .ok_or_else(|| Error::UnknownEncoding(name.to_owned()))
}
