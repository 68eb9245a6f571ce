//! Loads ingredient lists, annexes, allergens and families into `inci_db`.
//! Each kind replaces only itself.

use seongbun_lake::Lake;
use seongbun_proto::normalizer::v1::{ImportResponse, ImportedFile};
use seongbun_reference::dictionaries::Dictionaries;
use seongbun_reference::files::{FileReport, ListedIngredient, Loaded, join};
use seongbun_reference::{self as reference, List, built_in, matcher_version};
use seongbun_runtime::{Kind, Result, blocking, count};
use seongbun_tables::{self as tables, AnnexEntry, Cosing, Ingredient, ListRow};

use crate::content::{Content, Origin, Sources, canonical, sort_by_code};
use crate::edit::{Edit, Terms};
use crate::ingredient_rows::{
    allergen_row, annex_row, cosing_name, cosing_row, ingredient_row, listed_ingredient,
};
use crate::lists::{sort, to_rows};
use crate::{adding, mapping};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Replace,
    Add,
}

pub async fn import(
    lake: &Lake,
    mut loaded: Loaded,
    manner: Manner,
    terms: Terms,
) -> Result<ImportResponse> {
    let mut edit = Edit::start(lake).await?;
    let before = edit.before.clone();
    let mut after = readable_content(&before).await?;
    let mut response = ImportResponse::default();
    let list = ingredient_list(&before, &mut loaded, manner).await?;
    if manner == Manner::Add {
        adding::keep_the_rest(&before, &mut loaded).await?;
    }
    if let Some((mut list, origin)) = list {
        sort_by_code(&mut list);
        let unjoined = list.iter().filter(|row| row.canonical_inci_name.is_none());
        response.unjoined = unjoined.filter_map(|row| row.std_name_ko.clone()).collect();
        response.ingredients = count(list.len());
        replace_list(&mut edit, list.clone(), &after.dictionaries, origin).await?;
        after.built_in_list = false;
        after.ingredients = list;
    }
    if !loaded.annexes.is_empty() {
        after.annexes = with_annexes(before.rows(&tables::ANNEXES).await?, loaded.annexes);
        edit.replace_if_other(&tables::ANNEXES, after.annexes.clone(), None)
            .await?;
    }
    if !loaded.lists.is_empty() {
        after.lists = with_lists(before.rows(&tables::LISTS).await?, &loaded.lists);
        edit.replace_if_other(&tables::LISTS, after.lists.clone(), None)
            .await?;
    }
    if !loaded.cosing.is_empty() {
        after.cosing = loaded.cosing.into_iter().map(cosing_row).collect();
        edit.replace_if_other(&tables::COSING, after.cosing.clone(), None)
            .await?;
    }
    if !loaded.allergens.is_empty() {
        after.allergens = loaded.allergens.into_iter().map(allergen_row).collect();
        edit.replace_if_other(&tables::ALLERGENS, after.allergens.clone(), None)
            .await?;
    }
    let after = blocking(move || Ok(canonical(after))).await?;
    Ok(ImportResponse {
        files: loaded.reports.into_iter().map(imported_file).collect(),
        tables_written: edit.tables_written(),
        effect: Some(edit.conclude(after, terms).await?),
        ..response
    })
}

/// Tables that another tool broke must not stand in the way of the change that mends them.
pub async fn readable_content(sources: &Sources) -> Result<Content> {
    match sources.read().await {
        Err(error) if error.kind == Kind::Refused => Ok(Content {
            built_in_list: true,
            ..Content::default()
        }),
        other => other,
    }
}

/// An annex that has new entries loses its old ones.
pub fn with_annexes(mut rows: Vec<AnnexEntry>, new: Vec<reference::AnnexEntry>) -> Vec<AnnexEntry> {
    rows.retain(|old| new.iter().all(|new| new.annex != old.annex));
    rows.extend(new.into_iter().map(annex_row));
    rows.sort_by(|one, other| one.annex.cmp(&other.annex));
    rows
}

/// A new list takes the place of the one with its id.
pub fn with_lists(mut rows: Vec<ListRow>, new: &[List]) -> Vec<ListRow> {
    rows.retain(|old| new.iter().all(|new| new.id != old.list));
    rows.extend(new.iter().flat_map(to_rows));
    sort(&mut rows);
    rows
}

/// Stores the built-in list, so that Gold and the graph have INCI names. Never on top of a user's.
pub async fn seed(lake: &Lake) -> Result<()> {
    let origin = Origin::BuiltIn(matcher_version().to_owned());
    let mut edit = Edit::start(lake).await?;
    let mut is_seeded = true;
    for def in [&tables::INCI_MAPPING, &tables::INGREDIENTS] {
        match edit.table(def) {
            Some(table) if !Origin::is_built_in(table)? => return Ok(()),
            Some(table) => is_seeded &= table.record()?.as_ref() == Some(&origin),
            None => is_seeded = false,
        }
    }
    if is_seeded {
        return Ok(());
    }
    let list = blocking(|| {
        let mut list: Vec<_> = built_in_list().into_iter().map(ingredient_row).collect();
        sort_by_code(&mut list);
        Ok(list)
    });
    let before = edit.before.clone();
    replace_list(
        &mut edit,
        list.await?,
        &before.dictionaries().await?,
        origin,
    )
    .await?;
    edit.commit_without_a_record().await
}

fn built_in_list() -> Vec<ListedIngredient> {
    built_in::ingredients()
        .into_iter()
        .map(Into::into)
        .collect()
}

async fn replace_list(
    edit: &mut Edit<'_>,
    list: Vec<Ingredient>,
    dictionaries: &Dictionaries,
    origin: Origin,
) -> Result<()> {
    let mapping = mapping::rows(&list, dictionaries);
    edit.replace_if_other(&tables::INCI_MAPPING, mapping, Some(origin.clone()))
        .await?;
    edit.replace_if_other(&tables::INGREDIENTS, list, Some(origin))
        .await
}

/// The list that these files make, if they make one. One that comes with INCI names wins.
async fn ingredient_list(
    before: &Sources,
    loaded: &mut Loaded,
    manner: Manner,
) -> Result<Option<(Vec<Ingredient>, Origin)>> {
    let stored_origin = match before.table(&tables::INGREDIENTS) {
        Some(table) => table.record()?,
        None => None,
    };
    let joins_anew = manner == Manner::Replace
        && !loaded.cosing.is_empty()
        && stored_origin == Some(Origin::Kcia);
    if loaded.joined.is_empty() && loaded.kcia.is_empty() && !joins_anew {
        return Ok(None);
    }
    let stored: Vec<Ingredient> = before.rows(&tables::INGREDIENTS).await?;
    let stored: Vec<_> = stored.into_iter().map(listed_ingredient).collect();
    let mut cosing = loaded.cosing.clone();
    if cosing.is_empty() {
        let rows: Vec<Cosing> = before.rows(&tables::COSING).await?;
        cosing = rows.into_iter().map(cosing_name).collect();
    }
    let joined = std::mem::take(&mut loaded.joined);
    let kcia = std::mem::take(&mut loaded.kcia);
    let is_built_in = before.has_built_in_list()?;
    blocking(move || {
        let (list, origin) = match (joined.is_empty(), kcia.is_empty()) {
            (false, _) => (joined, Origin::Joined),
            (true, false) => (join(kcia, &cosing, &stored), Origin::Kcia),
            (true, true) => (join(stored.clone(), &cosing, &stored), Origin::Kcia),
        };
        let (list, origin) = match manner {
            Manner::Replace => (list, origin),
            Manner::Add if is_built_in => (adding::to_list(built_in_list(), list), Origin::Joined),
            Manner::Add => (
                adding::to_list(stored, list),
                stored_origin.unwrap_or(origin),
            ),
        };
        Ok(Some((
            list.into_iter().map(ingredient_row).collect(),
            origin,
        )))
    })
    .await
}

fn imported_file(report: FileReport) -> ImportedFile {
    ImportedFile {
        name: report.file,
        kind: report.kind,
        rows: count(report.rows),
        skipped: report.skipped,
    }
}
