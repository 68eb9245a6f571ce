//! A web site on loopback, and a collector that is serving.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::response::IntoResponse;
use http::{StatusCode, Uri};
use seongbun_cli::host::Host;
use seongbun_proto::collector::v1::collector_service_client::CollectorServiceClient;
use seongbun_proto::collector::v1::{AddSourceRequest, Source};
use seongbun_runtime::{Channel, Env};
use sqlx::{AnyPool, Executor};

use crate::processes::free_address;
use crate::{Value, World};

#[derive(Clone)]
pub enum Reply {
    Page(String),
    Status(u16, &'static str, String),
    Never,
}

/// A path that has no reply is not found.
#[derive(Clone)]
pub struct Site {
    pub url: String,
    /// By path: the reply, and how often it was asked for.
    paths: Arc<Mutex<HashMap<String, (Reply, usize)>>>,
}

impl Site {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let site = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            paths: Arc::default(),
        };
        let paths = site.paths.clone();
        let answer = async move |uri: Uri| {
            let reply = paths
                .lock()
                .unwrap()
                .get_mut(uri.path())
                .map(|(reply, hits)| {
                    *hits += 1;
                    reply.clone()
                });
            match reply {
                None => StatusCode::NOT_FOUND.into_response(),
                Some(Reply::Page(page)) => page.into_response(),
                Some(Reply::Status(code, name, value)) => {
                    (StatusCode::from_u16(code).unwrap(), [(name, value)]).into_response()
                }
                Some(Reply::Never) => std::future::pending().await,
            }
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        site
    }

    pub fn set(&self, path: &str, reply: Reply) {
        self.paths
            .lock()
            .unwrap()
            .entry(path.into())
            .or_insert((Reply::Never, 0))
            .0 = reply;
    }

    pub fn hits(&self, path: &str) -> usize {
        self.paths.lock().unwrap()[path].1
    }

    /// An hourly source that reads the items of a list at `/NAME`.
    pub fn source(&self, name: &str) -> AddSourceRequest {
        let url = format!("{}/{name}", self.url);
        let options = [("items".into(), "li".into())].into();
        let source = Source {
            name: name.into(),
            kind: "html".into(),
            url,
            options,
            is_active: true,
            collect_interval_minutes: 60,
            ..Source::default()
        };
        AddSourceRequest {
            source: Some(source),
        }
    }
}

pub fn list(keywords: &[&str]) -> Reply {
    Reply::Page(
        keywords
            .iter()
            .map(|keyword| format!("<li>{keyword}</li>"))
            .collect(),
    )
}

pub async fn eventually(what: &str, holds: impl AsyncFn() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait)
        .await
        .expect(what);
}

/// A world whose collector ticks often, may reach loopback, and has this database or else a SQLite
/// file.
pub fn collecting(world: World, database: Option<&str>) -> World {
    let file = format!("sqlite://{}", world.path("trends.db").display());
    world
        .with("collector_database", database.unwrap_or(&file))
        .with("collector_allow", "127.0.0.1")
        .with("collector_tick_seconds", 0.02)
}

/// Every service, on the world's clock.
pub struct Serving {
    pub client: CollectorServiceClient<Channel>,
    pub database: AnyPool,
    env: Env,
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.env.shutdown.cancel();
    }
}

impl Serving {
    pub async fn start(world: &mut World) -> Self {
        world
            .settings
            .extend(["grpc", "http", "collector_http"].map(|name| (name.into(), free_address())));
        let env = world.env(None, None);
        let host = Host::new(&env).unwrap();
        let client = host.collector().unwrap();
        tokio::spawn(host.serve());
        let database =
            seongbun_lake::database::connect(&env, env.settings.collector.database.as_ref(), "")
                .await
                .unwrap();
        let serving = Self {
            client,
            database,
            env,
        };
        serving.ticks().await;
        serving
    }

    pub async fn health(&self) -> Value {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        match client
            .get(format!(
                "http://{}/health",
                self.env.settings.collector.http.unwrap()
            ))
            .send()
            .await
        {
            Ok(response) => response.json().await.unwrap(),
            Err(_) => Value::Null,
        }
    }

    /// Waits until a whole tick has begun and ended since now.
    pub async fn ticks(&self) {
        let now = self.env.clock.now();
        let ticked = async || {
            self.health().await["last_tick"]
                .as_str()
                .is_some_and(|tick| tick.parse::<chrono::DateTime<chrono::Utc>>().unwrap() > now)
        };
        eventually("a tick", ticked).await;
    }

    pub async fn execute(&self, sql: &str) {
        self.database.execute(sql).await.unwrap();
    }

    pub async fn count(&self, rows: &str) -> i64 {
        sqlx::query_scalar(&format!("SELECT count(*) FROM {rows}"))
            .fetch_one(&self.database)
            .await
            .unwrap()
    }
}

/// Two collectors on one database follow a source's row, and take each turn once.
pub async fn the_schedule_follows_the_row(database: Option<&str>) {
    let mut world = collecting(World::default(), database);
    let site = Site::start().await;
    let mut first = Serving::start(&mut world).await;
    let second = Serving::start(&mut world).await;
    assert_eq!(
        first
            .count(
                "trend_sources WHERE name = 'daum' AND NOT is_active AND last_attempt_at IS NULL"
            )
            .await,
        1
    );
    site.set(
        "/top",
        list(&["날씨 🌧", "'); DROP TABLE trend_keywords; --"]),
    );
    first.client.add_source(site.source("top")).await.unwrap();
    let after = async |minutes: i64, snapshots: i64| {
        let attempt = async || first.health().await["sources"][2]["last_attempt_at"].clone();
        let before = attempt().await;
        let had = first.count("trend_snapshots").await;
        world.clock.advance(chrono::TimeDelta::minutes(minutes));
        tokio::join!(first.ticks(), second.ticks());
        assert!(
            snapshots > had || snapshots == 1 || attempt().await == before,
            "it was not due"
        );
        eventually("a snapshot", async || {
            first
                .count("trend_snapshots WHERE status = 'SUCCESS'")
                .await
                == snapshots
        })
        .await;
        assert_eq!(
            (
                site.hits("/top") as i64,
                first.count("trend_keywords").await
            ),
            (snapshots, snapshots * 2)
        );
    };
    after(0, 1).await;
    after(58, 1).await;
    after(2, 2).await;
    first
        .execute("UPDATE trend_sources SET collect_interval_minutes = 5 WHERE name = 'top'")
        .await;
    after(3, 2).await;
    after(2, 3).await;
    first
        .execute("UPDATE trend_sources SET is_active = FALSE")
        .await;
    tokio::join!(first.ticks(), second.ticks());
    after(600, 3).await;
    first
        .execute("UPDATE trend_sources SET is_active = TRUE WHERE name = 'top'")
        .await;
    eventually("a snapshot", async || {
        first.count("trend_snapshots WHERE pending = 0").await == 4
    })
    .await;
    assert_eq!(
        first
            .count("trend_keywords WHERE keyword = '날씨 🌧' AND keyword_rank = 1")
            .await,
        4
    );
    world
        .cli(&[
            "sources",
            "set",
            "top",
            "--inactive",
            "--interval",
            "7",
            "--option",
            "items=li + li",
        ])
        .ok();
    assert_eq!(
        world
            .cli(&["--json", "sources", "reparse", "top", "--all"])
            .json()["parsed"],
        4
    );
    assert_eq!(first.count("trend_keywords").await, 4);
}
