//! The last batch's unknown pieces.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use seongbun_answers::Responder;
use seongbun_label::{EntryId, Label, fold_name};
use seongbun_lake::{Lake, row};
use seongbun_runtime::Result;
use seongbun_tables::{ERROR, Names, Text};

row! {
    pub struct Residue {
        product_id: String,
        product_brand: Text,
        product_name: Text,
        product_name_raw: Text,
        product_ingredients_raw: Text,
        unknown_pieces: Names,
    }
}

pub struct Piece {
    /// As it is printed, on one line.
    pub text: String,
    pub products: HashSet<String>,
    /// One product that has it.
    pub example: Residue,
}

impl Piece {
    /// `None` when its example's label is read with no such piece. Else what it may mean, if the
    /// matcher knows several meanings.
    pub fn candidates_while_unknown(&self, responder: &Responder) -> Option<Vec<EntryId>> {
        let label = Label {
            text: self
                .example
                .product_ingredients_raw
                .as_deref()
                .unwrap_or(&self.text),
            title: self.example.product_name_raw.as_deref().unwrap_or_default(),
            brand: self.example.product_brand.as_deref().unwrap_or_default(),
        };
        let formulas = responder.compiled.read(label).ok()?.formulas;
        let key = fold_name(&self.text);
        let mut unknown = formulas.into_iter().flat_map(|formula| formula.unknown);
        let found = unknown.find(|piece| fold_name(&label.text[piece.span.clone()]) == key)?;
        Some(found.candidates)
    }
}

/// Those of most products first.
pub async fn commonest(lake: &Lake) -> Result<Vec<Piece>> {
    let Some(errors) = lake.load(&ERROR).await? else {
        return Ok(Vec::new());
    };
    let add = |pieces: &mut BTreeMap<String, Piece>, mut row: Residue| {
        for text in row.unknown_pieces.take().unwrap_or_default() {
            let piece = pieces.entry(fold_name(&text)).or_insert_with(|| Piece {
                text: text.split_whitespace().join(" "),
                products: HashSet::new(),
                example: row.clone(),
            });
            piece.products.insert(row.product_id.clone());
        }
    };
    let pieces = errors.scan().fold(BTreeMap::new(), add).await?;
    let ranked = pieces.into_values();
    Ok(ranked
        .sorted_by_key(|piece| Reverse(piece.products.len()))
        .collect())
}
