//! The normalizer's process under a client on the same cores.

use std::process::Stdio;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use seongbun_label::Matcher;
use seongbun_proto::normalizer::v1::NormalizeRequest;
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_runtime::{Kind, Result, median, thousands};
use tonic::Request;
use tonic::client::Grpc;
use tonic::transport::Endpoint;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use tonic_prost::ProstCodec;

use crate::input::Input;
use crate::{matcher, report};

const NORMALIZE: &str = "/seongbun.normalizer.v1.NormalizerService/Normalize";
const RATE: u32 = 2000;
const SECONDS: u32 = 10;

/// Sends at a fixed rate whatever the replies do, and gives the median and the p99 in milliseconds.
/// A call's time counts from when it was due, so a stall cannot hide the calls that it holds up.
/// One that is shed takes forever.
pub async fn at_fixed_rate<F>(rate: u32, calls: u32, call: impl Fn(usize) -> F) -> Result<[f64; 2]>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let started = Instant::now();
    let mut sent = Vec::new();
    for place in 0..calls {
        let due = started + Duration::from_secs(1) * place / rate;
        // The async timer counts whole milliseconds.
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let call = call(place as usize);
        sent.push(tokio::spawn(async move {
            match call.await {
                Err(error) if error.kind == Kind::Overloaded => Ok(f64::INFINITY),
                answered => answered.map(|()| due.elapsed().as_secs_f64() * 1e3),
            }
        }));
    }
    let mut times = futures::future::try_join_all(sent)
        .await?
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok([50, 99].map(|percent| times[times.len() * percent / 100]))
}

pub async fn under_load(input: &Input) -> Result<()> {
    let mut home = input.home(None)?;
    let library = Matcher::new(&matcher::dictionary(&home).await?)?;
    home.variables.push(("SEONGBUN_RELOAD_SECONDS", "1".into()));
    let mut server = home.serve("seongbun-normalizer")?;
    let channel = Endpoint::from_shared(format!("http://{}", server.grpc))?
        .connect()
        .await?;
    let client = NormalizerServiceClient::new(channel.clone());
    let health = HealthClient::new(channel.clone());
    let request = |listing| {
        let label = matcher::label(listing);
        NormalizeRequest {
            text: label.text.into(),
            title: label.title.into(),
            brand: label.brand.into(),
            ..Default::default()
        }
    };
    let labels = Vec::from_iter(input.listings.iter().map(request));
    let mut rates = Vec::new();
    let mut alone = Vec::new();
    for _ in 0..=input.runs {
        let sent = stream::iter(labels.clone().into_iter().cycle().take(10 * labels.len()));
        let started = Instant::now();
        let answers = client
            .clone()
            .normalize_stream(sent)
            .await?
            .into_inner()
            .filter(|reply| std::future::ready(reply.is_ok()));
        rates.push(answers.count().await as f64 / started.elapsed().as_secs_f64());
        alone.push(labels.len() as f64 / matcher::read_all(&library, input));
    }
    let [rate, alone] = [rates, alone].map(|mut rates| median(rates.split_off(1)));
    report(
        "Streaming Normalize",
        format!(
            "{} labels a second: {:.2} of the library's {}",
            thousands(rate),
            rate / alone,
            thousands(alone)
        ),
    );

    let normalize = |place: usize| {
        let mut client = client.clone();
        let label = labels[place % labels.len()].clone();
        async move { Ok(client.normalize(label).await.map(drop)?) }
    };
    let without_facts = |place: usize| {
        let mut client = client.clone();
        let label = NormalizeRequest {
            omit_facts: true,
            ..labels[place % labels.len()].clone()
        };
        async move { Ok(client.normalize(label).await.map(drop)?) }
    };
    // The reply is received whole and taken for an empty message, so the client leaves the cores to
    // the server.
    let undecoded = |place: usize| {
        let mut client = Grpc::new(channel.clone());
        let label = labels[place % labels.len()].clone();
        async move {
            client.ready().await?;
            Ok(client
                .unary(
                    Request::new(label),
                    NORMALIZE.parse()?,
                    ProstCodec::<_, ()>::default(),
                )
                .await
                .map(drop)?)
        }
    };
    let check = |_| {
        let mut health = health.clone();
        async move {
            Ok(health
                .check(HealthCheckRequest::default())
                .await
                .map(drop)?)
        }
    };
    let compare = async |when: &str| {
        let [_, floor] = at_fixed_rate(RATE, RATE * SECONDS, check).await?;
        let brief = at_fixed_rate(RATE, RATE * SECONDS, without_facts).await?;
        let full = at_fixed_rate(RATE, RATE * SECONDS, normalize).await?;
        let unread = at_fixed_rate(RATE, RATE * SECONDS, undecoded).await?;
        for (how, [middle, p99]) in [(", no facts", brief), ("", full), (", not decoded", unread)] {
            let figures = format!(
                "median {middle:.2} ms, p99 {p99:.2} ms: {:.1} times the health RPC's {floor:.2} ms",
                p99 / floor
            );
            report(format!("Unary at {RATE} a second{when}{how}"), figures);
        }
        Result::<_>::Ok(())
    };
    compare("").await?;

    let version = async || {
        Result::<_>::Ok(
            client
                .clone()
                .normalize(labels[0].clone())
                .await?
                .into_inner()
                .reference,
        )
    };
    let folder = home.path().join("dictionaries");
    let before = version().await?;
    home.run(&["reference", "export", &folder.to_string_lossy()])?;
    let mut sync = home.command("seongbun")?;
    sync.args(["reference", "sync", "--confirm"])
        .arg(&folder)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let reloads = std::thread::spawn(move || {
        (0..SECONDS * 4 / 5).try_for_each(|round| {
            std::fs::write(
                folder.join("garbage_keywords.json"),
                format!(r#"{{"exact": ["{round}"], "contains": []}}"#),
            )?;
            sync.status()
                .map(|_| std::thread::sleep(Duration::from_secs(4)))
        })
    });
    compare(", reloading").await?;
    reloads
        .join()
        .map_err(|_| Kind::Internal.error("the reloads failed"))??;
    if version().await? == before {
        return Err(Kind::Internal.error("nothing was reloaded"));
    }
    report(
        "The normalizer's peak memory",
        format!("{:.0} MiB", server.stop()?),
    );
    Ok(())
}
