//! `seongbun explain`: one product's way through a batch.

use itertools::Itertools;
use seongbun_proto::dq_api::v1::{Change, ExplainRequest, Product, Sighting, Trace};
use seongbun_runtime::{Kind, Result};

use crate::app::App;
use crate::label;
use crate::output::{self, Page};

pub async fn run(app: &App, search: String, batch_date: Option<String>) -> Result<()> {
    let request = ExplainRequest {
        search: search.clone(),
        batch_date: batch_date.unwrap_or_default(),
    };
    let explanation = app.host.quality()?.explain(request).await?.into_inner();
    for warning in &explanation.notes {
        output::warn(warning);
    }
    if explanation.traces.is_empty() && explanation.last_seen.is_empty() {
        let date = &explanation.batch_date;
        return Err(Kind::NotFound.error(format!(
            "no listing of the batch {date} matches {search:?}. `run --dry-run` shows which runs are read"
        )));
    }
    app.out.show(&explanation, |page, explanation| {
        for found in &explanation.traces {
            trace(page, found, &explanation.batch_date);
        }
        for seen in &explanation.last_seen {
            sighting(page, seen, &explanation.batch_date);
        }
        if explanation.total as usize > explanation.traces.len() {
            page.heading(format_args!(
                "These are {} of {} listings. Give more words, or a goods number.",
                explanation.traces.len(),
                explanation.total
            ));
        }
    })
}

fn sighting(page: &mut Page, seen: &Sighting, date: &str) {
    page.heading(format_args!(
        "{}: {}",
        seen.product_brand, seen.product_name_raw
    ));
    page.line(format_args!(
        "  {} was last seen in the batch {}.",
        seen.goods_no, seen.batch_date
    ));
    match &seen.successor {
        Some(now) => page.line(format_args!(
            "  On {date} its product is {}, with the goods number {} and the id {}.",
            now.product_name, now.goods_no, now.product_id
        )),
        None => page.line(format_args!("  Nothing in the batch {date} replaces it.")),
    }
}

fn variants(product: &Product) -> String {
    match (product.has_variants(), product.variant_allergens.as_slice()) {
        (false, _) => String::new(),
        (true, []) => "its other listings differ in formula".to_owned(),
        (true, names) => format!(
            "its other listings differ in formula, and also have {}",
            names.join(", ")
        ),
    }
}

fn trace(page: &mut Page, trace: &Trace, date: &str) {
    let (brand, title, goods_no, id, source, fate) =
        match (&trace.product, &trace.rejection, &trace.change) {
            (Some(kept), ..) => {
                let fate = format!("in Silver as {} ({})", kept.product_name, kept.category);
                (
                    &kept.product_brand,
                    &kept.product_name_raw,
                    &kept.goods_no,
                    &kept.product_id,
                    kept.source_key.as_str(),
                    fate,
                )
            }
            (_, Some(row), _) => {
                let fate = format!("{}: {}", row.error_type, row.residual_text);
                (
                    &row.product_brand,
                    &row.product_name_raw,
                    &row.goods_no,
                    &row.product_id,
                    row.source_key.as_str(),
                    fate,
                )
            }
            (.., Some(gone)) => (
                &gone.product_brand,
                &gone.product_name,
                &gone.goods_no,
                &gone.product_id,
                "",
                "not in Silver".into(),
            ),
            _ => return,
        };
    let gate = trace.gate.iter().flat_map(|category| {
        let passed = category
            .passed_over
            .iter()
            .map(|run| format!("passed over {}, {}: {}", run.run_id, run.kind, run.detail));
        [format!(
            "{}, run {}",
            category.verdict().word(),
            category.run_id
        )]
        .into_iter()
        .chain(passed)
    });
    let rows = [
        ("batch", date.to_owned()),
        ("goods_no", goods_no.clone()),
        ("product_id", id.clone()),
        ("Bronze file", source.to_owned()),
        ("gate", gate.format("\n").to_string()),
        ("result", fate),
        (
            "variants",
            trace.product.as_ref().map(variants).unwrap_or_default(),
        ),
        (
            "change",
            trace.change.as_ref().map(change).unwrap_or_default(),
        ),
    ];
    page.heading(format_args!("{brand}: {title}"));
    page.table(
        &[],
        rows.into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| [name.to_owned(), value]),
    );
    if let Some(reading) = &trace.matches {
        page.line("");
        label::describe(page, reading);
    }
}

/// What a row of the change log says, a line for each thing.
pub fn change(change: &Change) -> String {
    let cause = match change.ingredients_cause.as_str() {
        "label" => "the label changed",
        "reference" => "the label is the same, and is now read otherwise",
        _ => "",
    };
    let rename = match (change.renamed_from.as_str(), change.renamed_to.as_str()) {
        ("", "") => String::new(),
        (old_id, "") => format!("renamed from {old_id}"),
        (_, new_id) => format!("renamed to {new_id}"),
    };
    let lines = [
        [change.change_type.clone(), change.changed_fields.join(", ")]
            .join(" ")
            .trim_end()
            .to_owned(),
        rename,
        cause.to_owned(),
        change
            .ingredients_added
            .iter()
            .map(|name| format!("+{name}"))
            .join(" "),
        change
            .ingredients_removed
            .iter()
            .map(|name| format!("-{name}"))
            .join(" "),
    ];
    lines.iter().filter(|line| !line.is_empty()).join("\n")
}
