//! The queries that the manual prints.

const RECIPES: &str = include_str!("../../docs/recipes.md");

/// The code blocks in one language.
pub fn recipes(language: &str) -> Vec<&'static str> {
    let blocks = RECIPES.split("```").skip(1).step_by(2);
    blocks
        .filter_map(|block| block.strip_prefix(language))
        .map(str::trim)
        .collect()
}
