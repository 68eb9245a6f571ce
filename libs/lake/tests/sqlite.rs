//! The suite on a folder and SQLite. `tests/real` runs it on the other catalogs, over S3.

mod suite;

#[tokio::test(flavor = "multi_thread")]
async fn sqlite() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path().display().to_string();
    // The catalog is named, so that a process with another home shares it.
    let catalog = format!("sqlite://{home}/catalog.db?mode=rwc");
    suite::run([("home".into(), home), ("catalog".into(), catalog)].into()).await;
}
