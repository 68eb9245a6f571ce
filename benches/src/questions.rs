//! `Find` and `FindSimilar` on a warm server, against the floor.

use std::time::Instant;

use seongbun_proto::dq_api::v1::catalogue_service_client::CatalogueServiceClient;
use seongbun_proto::dq_api::v1::{FindRequest, FindSimilarRequest};
use seongbun_runtime::{Result, median};
use tonic::transport::Endpoint;

use crate::input::{Input, floor};
use crate::{report, rpc};

const SCALE: usize = 20;
const RATE: u32 = 10;
const CALLS: u32 = 300;

const WORDS: [&str; 4] = ["", "크림", "수분 토너", "진정"];
const WITH: [&str; 5] = [
    "판테놀",
    "Niacinamide",
    "시카",
    "ceramides",
    "소듐하이알루로내이트",
];
const WITHOUT: [&str; 3] = ["fragrance", "리날룰", "eu-allergens"];
const SORTS: [&str; 2] = ["name", "unit_price"];

pub async fn warm(input: &Input) -> Result<()> {
    let home = input.home(None)?;
    input.crawl(&home.bucket, "20260727", SCALE).await?;
    home.run(&["run", "--batch-date", "2026-07-27"])?;
    let floors = (0..input.runs).map(|_| floor(&home.bucket, "20260727"));
    let floor_ms = median(floors.collect::<Result<_>>()?) * 1e3;
    let mut server = home.serve("seongbun")?;
    let channel = Endpoint::from_shared(format!("http://{}", server.grpc))?
        .connect()
        .await?;
    let client = CatalogueServiceClient::new(channel);

    let started = Instant::now();
    let some = FindRequest {
        limit: Some(CALLS),
        sort: "rating".into(),
        ..FindRequest::default()
    };
    let products = client.clone().find(some).await?.into_inner().products;
    report(
        "The first question, which loads the batch",
        format!("{:.2} s", started.elapsed().as_secs_f64()),
    );

    let find = |place: usize| {
        let request = FindRequest {
            words: WORDS[place % WORDS.len()].into(),
            with: vec![WITH[place % WITH.len()].into()],
            without: vec![WITHOUT[place % WITHOUT.len()].into()],
            sort: SORTS[place / WORDS.len() % SORTS.len()].into(),
            ..FindRequest::default()
        };
        let mut client = client.clone();
        async move { Ok(client.find(request).await.map(drop)?) }
    };
    let similar = |place: usize| {
        let request = FindSimilarRequest {
            product: products[place % products.len()].product_id.clone(),
            ..FindSimilarRequest::default()
        };
        let mut client = client.clone();
        async move { Ok(client.find_similar(request).await.map(drop)?) }
    };
    let times = [
        ("Find", rpc::at_fixed_rate(RATE, CALLS, find).await?),
        (
            "FindSimilar",
            rpc::at_fixed_rate(RATE, CALLS, similar).await?,
        ),
    ];
    for (name, [middle, p99]) in times {
        report(
            format!("{name}, {RATE} a second"),
            format!(
                "median {middle:.1} ms, p99 {p99:.1} ms: {:.3} floors of {floor_ms:.0} ms",
                p99 / floor_ms
            ),
        );
    }
    report(
        "The server's peak memory",
        format!("{:.0} MiB", server.stop()?),
    );
    Ok(())
}
