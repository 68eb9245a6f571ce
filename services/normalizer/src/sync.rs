//! Stores dictionaries, when all are sound.

use std::collections::BTreeMap;

use itertools::Itertools;
use seongbun_lake::{Lake, TableDef};
use seongbun_proto::normalizer::v1::{SyncRequest, SyncResponse};
use seongbun_reference::dictionaries::{BRAND_ALIASES, Dictionaries};
use seongbun_runtime::{DICTIONARY_FILES, Kind, Result, blocking, count};
use seongbun_tables as tables;

use crate::cache::Version;
use crate::checks::{check, refuse_id_changes};
use crate::content::{Content, LEASE};
use crate::dictionary_rows::DictionaryRows;
use crate::edit::{Edit, Terms};
use crate::import::readable_content;
use crate::user_files::with_files;
use crate::{idle_entries, mapping, sizes};

pub fn dictionary_tables() -> [&'static TableDef; 3] {
    [&tables::TYPO_MAP, &tables::GARBAGE, &tables::CUSTOM]
}

pub async fn sync(lake: &Lake, request: SyncRequest, terms: Terms) -> Result<SyncResponse> {
    // Most syncs change nothing, and so need no lease.
    let (edit, next, mut response) = plan(lake, &request).await?;
    if !request.unattended {
        let content = with_dictionaries(&edit, next.clone()).await?;
        let version = blocking(move || Version::new(content)).await?;
        response
            .warnings
            .extend(idle_entries::warnings(version, &request.files).await?);
    }
    if request.strict && !response.warnings.is_empty() {
        return Err(Kind::Invalid.error(format!(
            "nothing was synced, since --strict takes no warnings:\n  {}",
            response.warnings.iter().join("\n  ")
        )));
    }
    if response.tables_written.is_empty() || (request.dry_run && request.unattended) {
        return Ok(response);
    }
    drop(edit);
    let is_dry_run = terms.dry_run;
    let conclude = async {
        let (edit, next, planned) = plan(lake, &request).await?;
        let after = with_dictionaries(&edit, next).await?;
        Ok(SyncResponse {
            effect: Some(edit.conclude(after, terms).await?),
            warnings: response.warnings,
            ..planned
        })
    };
    if is_dry_run {
        return conclude.await;
    }
    lake.with_lease(LEASE, |_| conclude).await
}

/// The stored dictionaries with the request's files in their place, checked.
async fn plan<'a>(
    lake: &'a Lake,
    request: &SyncRequest,
) -> Result<(Edit<'a>, Dictionaries, SyncResponse)> {
    let mut edit = Edit::start(lake).await?;
    let is_sent = |name: &str| {
        request
            .files
            .iter()
            .any(|file| file.name.eq_ignore_ascii_case(name))
    };
    let replaces_all = DICTIONARY_FILES
        .into_iter()
        .all(|name| name == BRAND_ALIASES || is_sent(name));
    let stored = match edit.before.dictionaries().await {
        // Rows that another tool broke must not stand in the way of the sync that mends them.
        Err(error) if error.kind == Kind::Refused && replaces_all => None,
        other => Some(other?),
    };
    let next = with_files(&stored.clone().unwrap_or_default(), &request.files)?;
    let mut warnings = check(lake, &next).await?;
    let renames = stored
        .as_ref()
        .is_none_or(|stored| stored.name_rules != next.name_rules);
    if renames && !request.accept_id_changes {
        let old_rules = stored
            .as_ref()
            .and_then(|stored| stored.listing_rules().ok());
        refuse_id_changes(lake, old_rules, &next).await?;
    }
    warnings.extend(replace_dictionaries(lake, &mut edit, stored.as_ref(), &next).await?);
    let response = SyncResponse {
        entries: entries_by_file(&next),
        tables_written: edit.tables_written(),
        warnings,
        effect: None,
    };
    Ok((edit, next, response))
}

/// Plans to write the tables that differ, which with no `stored` is all. It may give a warning.
pub async fn replace_dictionaries(
    lake: &Lake,
    edit: &mut Edit<'_>,
    stored: Option<&Dictionaries>,
    next: &Dictionaries,
) -> Result<Option<String>> {
    let now = lake.env().clock.now().into();
    let old = stored.map(|stored| DictionaryRows::new(stored, now));
    let old = old.as_ref();
    let new = DictionaryRows::new(next, now);
    if old.is_none_or(|old| old.typos != new.typos) {
        edit.replace(&tables::TYPO_MAP, new.typos, None);
    }
    if old.is_none_or(|old| old.garbage != new.garbage) {
        edit.replace(&tables::GARBAGE, new.garbage, None);
    }
    if old.is_none_or(|old| old.custom != new.custom) {
        edit.replace(&tables::CUSTOM, new.custom, None);
    }
    let described = stored.map(Dictionaries::described_ingredients);
    if described.unwrap_or_default() == next.described_ingredients() {
        return Ok(None);
    }
    mapping::follow(edit, next).await
}

fn with_dictionaries(
    edit: &Edit<'_>,
    dictionaries: Dictionaries,
) -> impl Future<Output = Result<Content>> + use<> {
    let before = edit.before.clone();
    async move {
        Ok(Content {
            dictionaries,
            ..readable_content(&before).await?
        })
    }
}

/// That of the brands' aliases is left out while it is empty.
fn entries_by_file(all: &Dictionaries) -> BTreeMap<String, u32> {
    sizes::of_dictionaries(all)
        .into_iter()
        .filter(|(file, entries)| *file != BRAND_ALIASES || *entries > 0)
        .map(|(file, entries)| (file.to_owned(), count(entries)))
        .collect()
}
