//! Deletes the metadata files that a commit has dropped from a table's log, where the table asks.
//!
//! Each file repeats every snapshot, so all of them together would grow as the square of history.

use futures::future::join_all;
use iceberg::spec::TableMetadata;

use crate::schema::{DELETE_AFTER_COMMIT, VERSIONS_KEPT};
use crate::storage::Store;

/// Iceberg's own default.
const USUAL_VERSIONS_KEPT: usize = 100;

/// `before` is what the commit was made on. What cannot be deleted is left to maintenance.
pub(super) async fn delete(store: &Store, before: &TableMetadata) {
    let deletions = dropped(before).map(|location| store.delete(location));
    for error in join_all(deletions)
        .await
        .into_iter()
        .filter_map(Result::err)
    {
        tracing::info!(%error, "an old metadata file was not deleted");
    }
}

fn dropped(before: &TableMetadata) -> impl Iterator<Item = &String> {
    let property = |name: &str| before.properties().get(name).map(|value| value.trim());
    let is_on = |value: &str| value.eq_ignore_ascii_case("true");
    let deletes = property(DELETE_AFTER_COMMIT).is_some_and(is_on)
        && property("gc.enabled").is_none_or(is_on);
    let kept = property(VERSIONS_KEPT).and_then(|number| number.parse().ok());
    let kept = kept.unwrap_or(USUAL_VERSIONS_KEPT).max(1);

    // The commit adds `before` itself to the log.
    let log = before.metadata_log();
    let too_many = (log.len() + 1).saturating_sub(kept);
    let oldest = log[..too_many].iter().map(|entry| &entry.metadata_file);
    // The log of a copied table may name files of its original.
    oldest.filter(move |file| deletes && Store::key_within(before.location(), file).is_some())
}
