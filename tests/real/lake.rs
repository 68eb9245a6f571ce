//! The suite of `libs/lake`, on each catalog that needs a server.

#[path = "../../libs/lake/tests/suite/mod.rs"]
mod suite;

use seongbun_tests::servers::{Catalog, Deployment};

async fn passes_the_suite(catalog: Catalog) {
    let deployment = Deployment::start(catalog).await;
    let world = deployment.world().await;
    suite::run(world.settings.clone()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres() {
    passes_the_suite(Catalog::Postgres).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn glue() {
    passes_the_suite(Catalog::Glue).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn rest() {
    passes_the_suite(Catalog::Rest).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn icebergs_own_rest() {
    passes_the_suite(Catalog::IcebergRest).await;
}
