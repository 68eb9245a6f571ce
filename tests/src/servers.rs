//! Real servers. Each takes its address from the environment, and otherwise is started in a
//! container.

use object_store::aws::{AwsAuthorizer, AwsCredential};
use sqlx::{Connection, Executor};
use testcontainers::core::WaitFor;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt};
use tokio::sync::{Mutex, MutexGuard};

use crate::World;

const KEY: &str = "testing";

pub struct Server {
    pub url: String,
    container: Option<ContainerAsync<GenericImage>>,
}

impl Server {
    /// Gives the URL of an empty database.
    pub async fn new_database(&self) -> String {
        sqlx::any::install_default_drivers();
        let name = format!("t{}", uuid::Uuid::new_v4().simple());
        sqlx::AnyConnection::connect(&self.url)
            .await
            .unwrap()
            .execute(format!("CREATE DATABASE {name}").as_str())
            .await
            .unwrap();
        format!("{}/{name}", self.url)
    }
}

struct Recipe {
    /// With `_IMAGE` after it, it names another image.
    variable: &'static str,
    image: &'static str,
    scheme: &'static str,
    port: u16,
    ready: WaitFor,
    environment: &'static [(&'static str, &'static str)],
    command: &'static [&'static str],
}

impl Recipe {
    async fn start(self) -> Server {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        if let Some(url) = variable(self.variable) {
            return Server {
                url,
                container: None,
            };
        }
        let image =
            variable(&format!("{}_IMAGE", self.variable)).unwrap_or_else(|| self.image.into());
        let (name, tag) = image.rsplit_once(':').unwrap();
        let request = GenericImage::new(name, tag)
            .with_wait_for(self.ready)
            .with_cmd(self.command.iter().copied());
        let request = self
            .environment
            .iter()
            .fold(request, |request, (name, value)| {
                request.with_env_var(*name, *value)
            });
        let started = request
            .with_startup_timeout(std::time::Duration::from_secs(180))
            .start()
            .await;
        let container = started
            .unwrap_or_else(|error| panic!("set {}, or start Docker: {error}", self.variable));
        let url = format!(
            "{}127.0.0.1:{}",
            self.scheme,
            container.get_host_port_ipv4(self.port).await.unwrap()
        );
        Server {
            url,
            container: Some(container),
        }
    }
}

pub async fn neo4j() -> Server {
    let ready = WaitFor::message_on_stdout("Started.");
    let environment = &[("NEO4J_AUTH", "none")];
    Recipe {
        variable: "TEST_NEO4J",
        image: "neo4j:5.26",
        scheme: "bolt://",
        port: 7687,
        ready,
        environment,
        command: &[],
    }
    .start()
    .await
}

pub async fn mariadb() -> Server {
    // The image starts it twice, and only the second time on TCP.
    let ready = WaitFor::message_on_stderr("port: 3306");
    let environment = &[("MARIADB_ALLOW_EMPTY_ROOT_PASSWORD", "1")];
    Recipe {
        variable: "TEST_MARIADB",
        image: "mariadb:11",
        scheme: "mysql://root@",
        port: 3306,
        ready,
        environment,
        command: &[],
    }
    .start()
    .await
}

pub async fn postgres() -> Server {
    // The image starts it twice, and only the second time on TCP.
    let ready = WaitFor::message_on_stderr("listening on IPv4");
    let environment = &[("POSTGRES_HOST_AUTH_METHOD", "trust")];
    Recipe {
        variable: "TEST_POSTGRES",
        image: "postgres:17",
        scheme: "postgres://postgres@",
        port: 5432,
        ready,
        environment,
        command: &[],
    }
    .start()
    .await
}

async fn s3() -> Server {
    Recipe {
        variable: "TEST_S3",
        image: "chrislusf/seaweedfs:4.21",
        scheme: "http://",
        port: 8333,
        ready: WaitFor::message_on_stderr("Start Seaweed S3 API Server"),
        environment: &[("AWS_ACCESS_KEY_ID", KEY), ("AWS_SECRET_ACCESS_KEY", KEY)],
        command: &[
            "server",
            "-s3",
            "-s3.port.iceberg=8181",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=200",
        ],
    }
    .start()
    .await
}

async fn glue() -> Server {
    let ready = WaitFor::message_on_stderr("Running on");
    Recipe {
        variable: "TEST_GLUE",
        image: "motoserver/moto:5.2.7",
        scheme: "http://",
        port: 5000,
        ready,
        environment: &[],
        command: &[],
    }
    .start()
    .await
}

#[derive(Clone, Copy, Debug)]
pub enum Catalog {
    Postgres,
    Glue,
    /// SeaweedFS's.
    Rest,
    /// Iceberg's own, in Java.
    IcebergRest,
}

/// An S3 server and a catalog, on which new lakes are made.
pub struct Deployment {
    catalog: Catalog,
    s3: Server,
    /// PostgreSQL or moto.
    other: Option<Server>,
    /// A Glue has room for one lake, since the names of its databases are fixed.
    _turn: Option<MutexGuard<'static, ()>>,
}

impl Deployment {
    pub async fn start(catalog: Catalog) -> Self {
        static GLUE: Mutex<()> = Mutex::const_new(());
        let (turn, other) = match catalog {
            Catalog::Postgres => (None, Some(postgres().await)),
            Catalog::Glue => (Some(GLUE.lock().await), Some(glue().await)),
            Catalog::Rest | Catalog::IcebergRest => (None, None),
        };
        Self {
            catalog,
            s3: s3().await,
            other,
            _turn: turn,
        }
    }

    pub async fn world(&self) -> World {
        let name = format!("t{}", uuid::Uuid::new_v4().simple());
        let world = World::default()
            .with("aws_access_key_id", KEY)
            .with("aws_secret_access_key", KEY);
        let world = world
            .with("aws_endpoint_url_s3", &self.s3.url)
            .with("bucket", format!("s3://lakes/{name}"));
        // This installs the provider that HTTP clients need.
        world.lake();
        self.put("s3", "lakes", String::new()).await;
        let other = self.other.as_ref().map_or("", |server| &server.url);
        match self.catalog {
            Catalog::Postgres => {
                let url = self.other.as_ref().unwrap().new_database().await;
                world
                    .with("catalog", &url)
                    .with("ledger", &url)
                    .with("collector_database", url)
            }
            Catalog::Glue => {
                reqwest::Client::new()
                    .post(format!("{other}/moto-api/reset"))
                    .send()
                    .await
                    .unwrap()
                    .error_for_status()
                    .unwrap();
                world.with("catalog", "glue").with(
                    "aws_endpoint_url_glue",
                    crate::glue::with_versions(other).await,
                )
            }
            Catalog::IcebergRest => {
                let url = std::env::var("TEST_ICEBERG_REST").expect("tests/servers/with starts it");
                world.with("catalog", format!("{url}/{name}"))
            }
            Catalog::Rest => {
                self.put("s3tables", "buckets", format!(r#"{{"name": "{name}"}}"#))
                    .await;
                let url = match &self.s3.container {
                    Some(container) => {
                        format!(
                            "http://127.0.0.1:{}",
                            container.get_host_port_ipv4(8181).await.unwrap()
                        )
                    }
                    None => std::env::var("TEST_REST_CATALOG")
                        .expect("TEST_S3 needs TEST_REST_CATALOG beside it"),
                };
                world.with("catalog", format!("{url}?prefix={name}"))
            }
        }
    }

    /// Makes a bucket, unless it is there.
    async fn put(&self, service: &str, path: &str, body: String) {
        let url = format!("{}/{path}", self.s3.url);
        let credential = AwsCredential {
            key_id: KEY.into(),
            secret_key: KEY.into(),
            token: None,
        };
        let mut request = http::Request::put(&url).body(body.clone().into()).unwrap();
        AwsAuthorizer::new(&credential, service, "us-east-1")
            .try_authorize(&mut request, None)
            .unwrap();
        let response = reqwest::Client::new()
            .put(url)
            .headers(request.headers().clone())
            .body(body)
            .send()
            .await
            .unwrap();
        assert!(
            response.status().is_success() || response.status() == 409,
            "{}",
            response.text().await.unwrap()
        );
    }
}
