//! What the rules are given.

/// A listing as it was crawled. What is unknown is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Listing<'a> {
    pub brand: &'a str,
    pub name: &'a str,
    pub main_category: &'a str,
    pub sub_category: &'a str,
    pub label: &'a str,
    pub url: &'a str,
    pub has_crawled_at: bool,
}
