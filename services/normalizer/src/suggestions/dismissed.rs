//! The suggestions that keepers want no more of.

use std::collections::HashSet;

use itertools::Itertools;
use seongbun_answers::MAX_NAME_BYTES;
use seongbun_label::fold_name;
use seongbun_lake::{Change, Lake, Remove};
use seongbun_proto::normalizer::v1::{DismissRequest, DismissResponse};
use seongbun_runtime::{Error, Kind, Result};
use seongbun_tables::{DISMISSED, Dismissed};

use crate::content::LEASE;

/// Folded, since a piece is the same whatever its spaces and marks.
pub async fn keys(lake: &Lake) -> Result<HashSet<String>> {
    let rows: Vec<Dismissed> = lake.rows(&DISMISSED).await?;
    Ok(rows.iter().map(|row| fold_name(&row.text)).collect())
}

pub async fn change(lake: &Lake, request: DismissRequest) -> Result<DismissResponse> {
    if request
        .texts
        .iter()
        .any(|text| text.trim().is_empty() || text.len() > MAX_NAME_BYTES)
    {
        return Err(Error::field(
            "texts",
            format!("give each 1 to {MAX_NAME_BYTES} bytes"),
        ));
    }
    let rows = if request.texts.is_empty() {
        lake.rows(&DISMISSED).await?
    } else {
        lake.with_lease(LEASE, |_| store(lake, request)).await?
    };
    Ok(DismissResponse {
        texts: rows.into_iter().map(|row| row.text).collect(),
    })
}

async fn store(lake: &Lake, request: DismissRequest) -> Result<Vec<Dismissed>> {
    let table = lake.ensure(&DISMISSED).await?;
    let mut rows: Vec<Dismissed> = table.scan().rows().await?;
    let named: HashSet<String> = request.texts.iter().map(|text| fold_name(text)).collect();
    let removed = rows
        .extract_if(.., |row| named.contains(&fold_name(&row.text)))
        .count();
    if request.undo && removed < named.len() {
        return Err(Kind::NotFound
            .error("one of those was not dismissed: `seongbun reference dismiss` lists them"));
    }
    if !request.undo {
        let texts = request.texts.iter().unique_by(|text| fold_name(text));
        rows.extend(texts.map(|text| Dismissed {
            text: text.trim().to_owned(),
            author: request.author.clone(),
            dismissed_at: lake.env().clock.now().into(),
        }));
    }
    let files = table.write_rows(rows.clone()).await?;
    let change = Change::rows(&DISMISSED, Remove::All, files).if_same_rows(&table);
    lake.unfenced("no batch reads them")
        .commit(vec![change])
        .await?;
    Ok(rows)
}
