//! Names as a person types them, several at once.

/// Splits at each comma but that of `1,2-헥산다이올`. A text that has nothing else stays whole.
pub fn split_names(text: &str) -> Vec<String> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let mut parts: Vec<String> = Vec::new();
    for piece in text.split(',') {
        match parts.last_mut() {
            Some(last)
                if last.trim().bytes().all(|digit| digit.is_ascii_digit())
                    && last.ends_with(is_digit)
                    && piece.starts_with(is_digit) =>
            {
                last.push(',');
                last.push_str(piece);
            }
            _ => parts.push(piece.to_owned()),
        }
    }
    let names: Vec<String> = parts
        .iter()
        .map(|part| part.trim().to_owned())
        .filter(|part| !part.is_empty())
        .collect();
    if names.is_empty() {
        vec![text.to_owned()]
    } else {
        names
    }
}
