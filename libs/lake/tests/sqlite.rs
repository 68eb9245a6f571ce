//! The suite on a folder and SQLite. `tests/real` runs it on the other catalogs, over S3.

mod suite;

#[tokio::test(flavor = "multi_thread")]
async fn sqlite() {
    let home = tempfile::tempdir().unwrap();
    suite::run([("home".to_owned(), home.path().display().to_string())].into()).await;
}
