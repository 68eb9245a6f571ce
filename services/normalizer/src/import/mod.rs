//! Loads ingredient lists, annexes, allergens and families into `inci_db`. Each kind replaces only itself.

mod files;
mod join;
mod lists;

use seongbun_lake::tables::{self, AnnexEntry, Cosing, InciMapping, Ingredient, ListRow};
use seongbun_lake::{Change, Lake, Remove, Row, Table, TableDef};
use seongbun_proto::common::v1::File;
use seongbun_proto::normalizer::v1::ImportResponse;
use seongbun_reference::{built_in, matcher_version};
use seongbun_runtime::{Context, Error, Kind, Result, blocking, count};

use self::files::Loaded;
use crate::content::{Origin, sort_by_code};
use crate::lists::{sort, to_rows};

pub async fn import(lake: &Lake, files: Vec<File>) -> Result<ImportResponse> {
    if files.is_empty() {
        return Err(Error::field("files", "name at least one file"));
    }
    let mut loaded = blocking(move || {
        let mut loaded = Loaded::default();
        files
            .iter()
            .try_for_each(|file| loaded.read(file).or_kind(Kind::Invalid, &file.name))?;
        Ok(loaded)
    })
    .await?;
    let mut import = Import {
        lake,
        changes: Vec::new(),
        response: ImportResponse::default(),
    };
    if let Some((list, origin)) = ingredient_list(lake, &mut loaded).await? {
        import.list(list, origin).await?;
    }
    if !loaded.annexes.is_empty() {
        let mut all: Vec<AnnexEntry> = lake.rows(&tables::ANNEXES).await?;
        all.retain(|old| loaded.annexes.iter().all(|new| new.annex != old.annex));
        all.append(&mut loaded.annexes);
        all.sort_by(|a, b| a.annex.cmp(&b.annex));
        import.replace(&tables::ANNEXES, all, None).await?;
    }
    if !loaded.lists.is_empty() {
        let mut all: Vec<ListRow> = lake.rows(&tables::LISTS).await?;
        all.retain(|old| loaded.lists.iter().all(|new| new.id != old.list));
        all.extend(loaded.lists.iter().flat_map(to_rows));
        sort(&mut all);
        import.replace(&tables::LISTS, all, None).await?;
    }
    import.replace(&tables::COSING, loaded.cosing, None).await?;
    import
        .replace(&tables::ALLERGENS, loaded.allergens, None)
        .await?;
    lake.commit(None, import.changes).await?;
    Ok(ImportResponse {
        files: loaded.reports,
        ..import.response
    })
}

/// Stores the built-in list, so that Gold and the graph have INCI names. Never on top of a user's.
pub async fn seed(lake: &Lake) -> Result<()> {
    let origin = Origin::BuiltIn(matcher_version().to_owned());
    let stored = lake
        .load_each(&[&tables::INCI_MAPPING, &tables::INGREDIENTS])
        .await?;
    let is_seeded =
        |table: &Option<Table>| table.as_ref().and_then(Table::note).as_ref() == Some(&origin);
    if stored.iter().all(is_seeded) || !stored.iter().flatten().all(Origin::is_built_in) {
        return Ok(());
    }
    let list = blocking(|| {
        Ok(built_in::ingredients()
            .into_iter()
            .map(files::ingredient_row)
            .collect())
    })
    .await?;
    let mut import = Import {
        lake,
        changes: Vec::new(),
        response: ImportResponse::default(),
    };
    import.list(list, origin).await?;
    lake.commit(None, import.changes).await
}

/// The list that these files make, if they make one. One that comes with INCI names wins.
async fn ingredient_list(
    lake: &Lake,
    loaded: &mut Loaded,
) -> Result<Option<(Vec<Ingredient>, Origin)>> {
    if !loaded.joined.is_empty() {
        return Ok(Some((std::mem::take(&mut loaded.joined), Origin::Joined)));
    }
    let origin = lake
        .load(&tables::INGREDIENTS)
        .await?
        .and_then(|table| table.note());
    if loaded.kcia.is_empty() && (loaded.cosing.is_empty() || origin != Some(Origin::Kcia)) {
        return Ok(None);
    }
    let stored: Vec<Ingredient> = lake.rows(&tables::INGREDIENTS).await?;
    let cosing: Vec<Cosing> = if loaded.cosing.is_empty() {
        lake.rows(&tables::COSING).await?
    } else {
        loaded.cosing.clone()
    };
    let kcia = if loaded.kcia.is_empty() {
        stored.clone()
    } else {
        std::mem::take(&mut loaded.kcia)
    };
    Ok(Some((
        blocking(move || Ok(join::join(kcia, &cosing, &stored))).await?,
        Origin::Kcia,
    )))
}

struct Import<'a> {
    lake: &'a Lake,
    changes: Vec<Change>,
    response: ImportResponse,
}

impl Import<'_> {
    async fn list(&mut self, mut list: Vec<Ingredient>, origin: Origin) -> Result<()> {
        sort_by_code(&mut list);
        let unjoined = list.iter().filter(|row| row.canonical_inci_name.is_none());
        self.response.unjoined = unjoined.filter_map(|row| row.std_name_ko.clone()).collect();
        self.response.ingredients = count(list.len());
        let mapping = list.iter().cloned().map(|row| InciMapping {
            inci_name: row.canonical_inci_name,
            kor_name: row.std_name_ko,
            eng_name: row.std_name_en,
            ingredient_code: row.ingredient_code,
            kcia_cas_no: row.kcia_cas_no,
            cosing_functions: row.function_names,
            status: row.status,
            cosmetic_restriction: row.cosmetic_restriction,
            other_restrictions: row.other_restrictions,
        });
        self.replace(
            &tables::INCI_MAPPING,
            mapping.collect(),
            Some(origin.clone()),
        )
        .await?;
        self.replace(&tables::INGREDIENTS, list, Some(origin)).await
    }

    /// Leaves the table alone when there are no rows for it, or it has these very rows.
    async fn replace<R: Row + PartialEq>(
        &mut self,
        def: &'static TableDef,
        rows: Vec<R>,
        origin: Option<Origin>,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let table = self.lake.ensure(def).await?;
        let is_seed = matches!(origin, Some(Origin::BuiltIn(_)));
        if (is_seed && !Origin::is_built_in(&table))
            || (table.note() == origin && table.scan().rows::<R>().await? == rows)
        {
            return Ok(());
        }
        let change =
            Change::rows(def, Remove::All, table.write_rows(rows).await?).if_same_rows(&table);
        self.changes.push(change.noting(&origin)?);
        self.response.tables_written.push(def.name.into());
        Ok(())
    }
}
