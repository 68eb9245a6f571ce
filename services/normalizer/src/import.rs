//! Loads ingredient lists, annexes, allergens and families into `inci_db`.
//! Each kind replaces only itself.

use seongbun_lake::{Change, Lake, Remove, Row, Table, TableDef};
use seongbun_proto::common::v1::File;
use seongbun_proto::normalizer::v1::{ImportResponse, ImportedFile};
use seongbun_reference::files::{FileReport, Loaded, join};
use seongbun_reference::{self as reference, List, built_in, matcher_version};
use seongbun_runtime::{Error, Result, blocking, count};
use seongbun_tables::{self as tables, AnnexEntry, Cosing, InciMapping, Ingredient, ListRow};

use crate::content::{LEASE, Origin, Sources, sort_by_code};
use crate::ingredient_rows::{
    allergen_row, annex_row, cosing_name, cosing_row, ingredient_row, listed_ingredient,
};
use crate::lists::{sort, to_rows};
use crate::user_files::load;

pub async fn import(lake: &Lake, files: Vec<File>) -> Result<ImportResponse> {
    if files.is_empty() {
        return Err(Error::field("files", "name at least one file"));
    }
    let loaded = blocking(move || load(&files)).await?;
    lake.with_lease(LEASE, |_| store(lake, loaded)).await
}

async fn store(lake: &Lake, mut loaded: Loaded) -> Result<ImportResponse> {
    let mut import = Import::start(lake).await?;
    if let Some((list, origin)) = ingredient_list(lake, &mut loaded).await? {
        import.list(list, origin).await?;
    }
    if !loaded.annexes.is_empty() {
        let all = with_annexes(lake.rows(&tables::ANNEXES).await?, loaded.annexes);
        import.replace(&tables::ANNEXES, all, None).await?;
    }
    if !loaded.lists.is_empty() {
        let all = with_lists(lake.rows(&tables::LISTS).await?, &loaded.lists);
        import.replace(&tables::LISTS, all, None).await?;
    }
    let cosing = loaded.cosing.into_iter().map(cosing_row).collect();
    import.replace(&tables::COSING, cosing, None).await?;
    let allergens = loaded.allergens.into_iter().map(allergen_row).collect();
    import.replace(&tables::ALLERGENS, allergens, None).await?;
    let response = import.commit().await?;
    Ok(ImportResponse {
        files: loaded.reports.into_iter().map(imported_file).collect(),
        ..response
    })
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
    let mut is_seeded = true;
    for table in lake
        .load_all([&tables::INCI_MAPPING, &tables::INGREDIENTS])
        .await?
    {
        match table {
            Some(table) if !Origin::is_built_in(&table)? => return Ok(()),
            Some(table) => is_seeded &= table.record()?.as_ref() == Some(&origin),
            None => is_seeded = false,
        }
    }
    if is_seeded {
        return Ok(());
    }
    let list = blocking(|| {
        Ok(built_in::ingredients()
            .into_iter()
            .map(|ingredient| ingredient_row(ingredient.into()))
            .collect())
    })
    .await?;
    let mut import = Import::start(lake).await?;
    import.list(list, origin).await?;
    import.commit().await?;
    Ok(())
}

/// The list that these files make, if they make one. One that comes with INCI names wins.
async fn ingredient_list(
    lake: &Lake,
    loaded: &mut Loaded,
) -> Result<Option<(Vec<Ingredient>, Origin)>> {
    if !loaded.joined.is_empty() {
        let rows = loaded.joined.drain(..).map(ingredient_row).collect();
        return Ok(Some((rows, Origin::Joined)));
    }
    let origin = match lake.load(&tables::INGREDIENTS).await? {
        Some(table) => table.record()?,
        None => None,
    };
    if loaded.kcia.is_empty() && (loaded.cosing.is_empty() || origin != Some(Origin::Kcia)) {
        return Ok(None);
    }
    let stored: Vec<Ingredient> = lake.rows(&tables::INGREDIENTS).await?;
    let stored: Vec<_> = stored.into_iter().map(listed_ingredient).collect();
    let cosing = if loaded.cosing.is_empty() {
        let rows: Vec<Cosing> = lake.rows(&tables::COSING).await?;
        rows.into_iter().map(cosing_name).collect()
    } else {
        loaded.cosing.clone()
    };
    let kcia = if loaded.kcia.is_empty() {
        stored.clone()
    } else {
        std::mem::take(&mut loaded.kcia)
    };
    let joined = blocking(move || Ok(join(kcia, &cosing, &stored))).await?;
    let rows = joined.into_iter().map(ingredient_row).collect();
    Ok(Some((rows, Origin::Kcia)))
}

fn imported_file(report: FileReport) -> ImportedFile {
    ImportedFile {
        name: report.file,
        kind: report.kind,
        rows: count(report.rows),
        skipped: report.skipped,
    }
}

struct Import<'a> {
    lake: &'a Lake,
    /// The tables before any was read. One that has changed since is not replaced.
    before: Sources,
    changes: Vec<Change>,
    response: ImportResponse,
}

impl<'a> Import<'a> {
    async fn start(lake: &'a Lake) -> Result<Self> {
        Ok(Self {
            lake,
            before: Sources::load(lake).await?,
            changes: Vec::new(),
            response: ImportResponse::default(),
        })
    }

    async fn commit(self) -> Result<ImportResponse> {
        let unfenced = self
            .lake
            .unfenced("each change expects the rows that it replaces");
        unfenced.commit(self.changes).await?;
        Ok(self.response)
    }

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
        def: &TableDef,
        rows: Vec<R>,
        origin: Option<Origin>,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let table = self.lake.ensure(def).await?;
        let is_seed = matches!(origin, Some(Origin::BuiltIn(_)));
        if is_seed && !Origin::is_built_in(&table)? {
            return Ok(());
        }
        if table.record()? == origin && table.scan().rows::<R>().await? == rows {
            return Ok(());
        }
        // The mapping is written from the ingredient list, and is never read here.
        let read = if def.name == tables::INCI_MAPPING.name {
            Some(&table)
        } else {
            self.before.table(def)
        };
        let read = read.and_then(Table::data_snapshot);
        let change = Change::rows(def, Remove::All, table.write_rows(rows).await?).if_rows_of(read);
        self.changes.push(change.with_record(&origin)?);
        self.response.tables_written.push(def.name.clone());
        Ok(())
    }
}
