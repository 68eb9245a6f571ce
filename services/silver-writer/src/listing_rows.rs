//! Every listing's offer and formulas, whatever becomes of the listing.

use arrow::array::{AsArray, RecordBatch, UInt32Array};
use arrow::compute::take_record_batch;
use seongbun_lake::schema::{beside, conform};
use seongbun_lake::{Micros, Row, row};
use seongbun_product::ErrorType;
use seongbun_runtime::Result;
use seongbun_tables::{LabelFormula, Text};

use crate::dedupe::Fate;

row! {
    /// The columns that a formula has from its listing.
    struct Owner {
        batch_date: Option<Micros>,
        batch_job: Text,
        product_id: String,
        shop: Text,
        goods_no: Text,
        product_name_raw: Text,
    }
}

row! {
    struct Label {
        formulas: Option<Vec<LabelFormula>>,
    }
}

row! {
    /// What an offer says of its listing's fate.
    struct Belonging {
        product_id: String,
        error_type: Text,
    }
}

/// The listings, each with the id of the product that it belongs to.
pub fn offers_of(judged: &RecordBatch, fates: &[Fate<'_>]) -> Result<RecordBatch> {
    let mut belongings = Belonging::from_batch(judged)?;
    for (belonging, fate) in belongings.iter_mut().zip(fates) {
        if let Fate::Duplicate(group) = fate {
            belonging.product_id.clone_from(&group.id);
            belonging.error_type = Some(ErrorType::DuplicateProduct.as_str().into());
        }
    }
    beside(judged, &Belonging::to_batch(&belongings)?)
}

/// A row for each formula, beside the columns of its listing.
pub fn formulas_of(listings: &RecordBatch) -> Result<RecordBatch> {
    let labels = conform(listings, &Label::schema())?;
    let lists = labels.column(0).as_list::<i32>();
    let offsets = lists.offsets();
    let owners = offsets
        .lengths()
        .zip(0..)
        .flat_map(|(formulas, owner)| std::iter::repeat_n(owner, formulas));
    let first = offsets[0] as usize;
    let end = offsets[offsets.len() - 1] as usize;
    let formulas = lists.values().slice(first, end - first);
    let owners = take_record_batch(
        &conform(listings, &Owner::schema())?,
        &UInt32Array::from_iter_values(owners),
    )?;
    beside(&owners, &RecordBatch::from(formulas.as_struct()))
}
