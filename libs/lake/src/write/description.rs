//! What a manifest says of a file.

use std::collections::HashMap;

use iceberg::spec::{DataFile, DataFileBuilder, Datum, PrimitiveLiteral};
use seongbun_runtime::Result;

/// A bound on text has at most this many bytes, and the bytes of one more letter.
const BOUND_BYTES: usize = 64;

/// A builder that holds all that is said of a file.
pub(crate) fn describe_again(file: &DataFile, spec_id: i32) -> DataFileBuilder {
    let mut builder = DataFileBuilder::default();
    builder
        .content(file.content_type())
        .file_path(file.file_path().to_owned())
        .file_format(file.file_format())
        .partition(file.partition().clone())
        .partition_spec_id(spec_id)
        .record_count(file.record_count())
        .file_size_in_bytes(file.file_size_in_bytes())
        .column_sizes(file.column_sizes().clone())
        .value_counts(file.value_counts().clone())
        .null_value_counts(file.null_value_counts().clone())
        .nan_value_counts(file.nan_value_counts().clone())
        .lower_bounds(file.lower_bounds().clone())
        .upper_bounds(file.upper_bounds().clone())
        .split_offsets(file.split_offsets().map(<[i64]>::to_vec))
        .equality_ids(file.equality_ids())
        .referenced_data_file(file.referenced_data_file());
    if let Some(order) = file.sort_order_id() {
        builder.sort_order_id(order);
    }
    builder
}

/// Shortens a file's exact bounds, so that they still enclose its values.
///
/// Parquet must not shorten them: the iceberg crate then passes over that row group, and takes the
/// bounds of the others for the whole file's.
pub(super) fn with_short_bounds(file: &DataFile, spec_id: i32) -> Result<DataFile> {
    Ok(describe_again(file, spec_id)
        .lower_bounds(shortened(file.lower_bounds(), |text| {
            Some(start_of(text).to_owned())
        }))
        .upper_bounds(shortened(file.upper_bounds(), |text| {
            after_all_with(start_of(text))
        }))
        .build()?)
}

fn shortened(
    bounds: &HashMap<i32, Datum>,
    shorten: impl Fn(&str) -> Option<String>,
) -> HashMap<i32, Datum> {
    let short = |bound: &Datum| match bound.literal() {
        PrimitiveLiteral::String(text) if text.len() > BOUND_BYTES => {
            shorten(text).map(Datum::string)
        }
        PrimitiveLiteral::Binary(bytes) if bytes.len() > BOUND_BYTES => None,
        _ => Some(bound.clone()),
    };
    bounds
        .iter()
        .filter_map(|(id, bound)| Some((*id, short(bound)?)))
        .collect()
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(BOUND_BYTES)]
}

/// Text that sorts after all text with this start.
fn after_all_with(start: &str) -> Option<String> {
    start.char_indices().rev().find_map(|(place, letter)| {
        let next = (letter..=char::MAX).nth(1)?;
        Some(format!("{}{next}", &start[..place]))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn short_bounds_enclose_their_text(text in "[a\u{7f}힣\u{d7ff}\u{ffff}\u{10ffff}]{65,80}") {
            let start = start_of(&text);
            prop_assert!(start <= text.as_str());
            prop_assert!(after_all_with(start).is_none_or(|upper| text < upper));
        }
    }
}
