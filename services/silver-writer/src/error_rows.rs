//! The error table's rows: rejected listings, duplicates, and products that have unknown pieces.

use arrow::array::RecordBatch;
use foldhash::HashMap;
use seongbun_lake::schema::beside;
use seongbun_lake::{Row, row};
use seongbun_product::ErrorType;
use seongbun_runtime::Result;
use seongbun_tables::{ERROR, Names, Text};

use crate::audit::Tally;
use crate::dedupe::Fate;
use crate::duplicates::Described;
use crate::spool::rows_where;

row! {
    /// What makes a listing a row of the error table.
    struct Reason {
        error_type: Text,
        residual_text: Text,
        unknown_pieces: Names,
    }
}

pub fn error_rows(
    judged: &RecordBatch,
    fates: &[Fate<'_>],
    tally: &mut Tally,
) -> Result<RecordBatch> {
    let contested = contested(judged, fates)?;
    let mut reasons = Vec::new();
    for (place, own) in Reason::from_batch(judged)?.into_iter().enumerate() {
        reasons.push(match fates[place] {
            Fate::Rejected => Some(own),
            Fate::Kept(_) => warning(own.unknown_pieces.unwrap_or_default()),
            Fate::Duplicate(group) => {
                let comparison = contested[&place].compare_with(&contested[&group.survivor]);
                tally.duplicates_differing += u32::from(comparison.ingredients_differ);
                Some(Reason {
                    error_type: Some(ErrorType::DuplicateProduct.as_str().into()),
                    residual_text: Some(comparison.text),
                    unknown_pieces: None,
                })
            }
        });
    }
    let rows = rows_where(judged, &ERROR.schema(), reasons.iter().map(Option::is_some))?;
    let rows = beside(&rows, &Reason::to_batch(reasons.iter().flatten())?)?;
    tally.add_errors(&rows)?;
    Ok(rows)
}

/// The listings of the products that have several, by their places.
fn contested(judged: &RecordBatch, fates: &[Fate<'_>]) -> Result<HashMap<usize, Described>> {
    let is_contested = |fate: &Fate<'_>| fate.product().is_some_and(|group| group.has_duplicates);
    let rows = rows_where(judged, &Described::schema(), fates.iter().map(is_contested))?;
    let places = (0..fates.len()).filter(|place| is_contested(&fates[*place]));
    Ok(places.zip(Described::from_batch(&rows)?).collect())
}

fn warning(unknown_pieces: Vec<String>) -> Option<Reason> {
    (!unknown_pieces.is_empty()).then(|| Reason {
        error_type: Some(ErrorType::UnmappedResidual.as_str().into()),
        residual_text: Some(unknown_pieces.join(" | ")),
        unknown_pieces: Some(unknown_pieces),
    })
}
