//! A page's bytes, and its text by the charset that it declares.

use std::sync::LazyLock;

use regex::bytes::Regex;
use seongbun_runtime::Result;

/// Where HTML's standard has a page declare its charset.
const HEAD_BYTES: usize = 1024;

/// In a Content-Type header, a `<meta>` tag or an XML declaration.
static DECLARED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)(?:\A[^\n]*?charset|<meta[^>]*?charset|<\?xml[^>]*?encoding)\s*=\s*["']?([\w:.-]+)"#)
        .expect("the pattern is valid")
});

#[derive(Clone)]
pub struct Page {
    pub content: Vec<u8>,
    pub content_type: String,
}

impl Page {
    /// A page that declares none is UTF-8. As in a browser, a stray byte spoils only itself.
    pub fn text(&self) -> Result<String> {
        let head = [
            self.content_type.as_bytes(),
            b"\n",
            &self.content[..self.content.len().min(HEAD_BYTES)],
        ]
        .concat();
        let charset = DECLARED
            .captures(&head)
            .map(|found| String::from_utf8_lossy(&found[1]).into_owned());
        Ok(
            seongbun_sheet::named_encoding(&charset.unwrap_or_default())?
                .decode(&self.content)
                .0
                .into_owned(),
        )
    }
}
