//! The INCI names that Gold and the graph join to: the list's, and those of custom entries.

use seongbun_reference::built_in;
use seongbun_reference::dictionaries::Dictionaries;
use seongbun_runtime::Result;
use seongbun_tables::{INCI_MAPPING, InciMapping, Ingredient};

use crate::content::Origin;
use crate::edit::Edit;

const CUSTOM_STATUS: &str = "custom";

pub fn rows(list: &[Ingredient], dictionaries: &Dictionaries) -> Vec<InciMapping> {
    let row = |row: Ingredient| InciMapping {
        inci_name: row.canonical_inci_name,
        kor_name: row.std_name_ko,
        eng_name: row.std_name_en,
        ingredient_code: row.ingredient_code,
        kcia_cas_no: row.kcia_cas_no,
        cosing_functions: row.function_names,
        status: row.status,
        cosmetic_restriction: row.cosmetic_restriction,
        other_restrictions: row.other_restrictions,
    };
    with_custom(list.iter().cloned().map(row).collect(), dictionaries)
}

/// A name that the list has joined keeps its INCI name.
fn with_custom(mut rows: Vec<InciMapping>, dictionaries: &Dictionaries) -> Vec<InciMapping> {
    rows.retain(|row| row.status.as_deref() != Some(CUSTOM_STATUS));
    for own in dictionaries.described_ingredients() {
        let is_joined =
            |row: &InciMapping| row.kor_name.as_ref() == Some(&own.name) && row.inci_name.is_some();
        if own.inci_name.is_empty() || rows.iter().any(is_joined) {
            continue;
        }
        let cosing = built_in::cosing().find(&own.inci_name);
        rows.push(InciMapping {
            cosing_functions: cosing.map(|row| row.functions.clone()),
            kcia_cas_no: Some(own.cas_numbers.join(", ")).filter(|numbers| !numbers.is_empty()),
            inci_name: Some(own.inci_name),
            kor_name: Some(own.name),
            status: Some(CUSTOM_STATUS.to_owned()),
            ..InciMapping::default()
        });
    }
    rows
}

/// Gives a warning if the table is another pipeline's, which is left alone.
/// A lake that has none yet gets it with its first batch.
pub async fn follow(edit: &mut Edit<'_>, dictionaries: &Dictionaries) -> Result<Option<String>> {
    let Some(table) = edit.mapping.clone() else {
        return Ok(None);
    };
    let Some(origin) = table.record::<Origin>()? else {
        return Ok(Some(format!(
            "another pipeline writes {}, so Gold and the graph lack the INCI names of custom entries",
            *INCI_MAPPING
        )));
    };
    let rows = with_custom(table.scan().rows().await?, dictionaries);
    edit.replace_if_other(&INCI_MAPPING, rows, Some(origin))
        .await?;
    Ok(None)
}
