//! The settings, parsed.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use chrono_tz::Tz;
use http::HeaderValue;
use ip_network::IpNetwork;

use crate::access::Tokens;

/// The services, by the setting that gives each one's address.
pub const PEERS: [&str; 8] = [
    "coordinator",
    "ingest_gate",
    "normalizer",
    "silver_writer",
    "gold_builder",
    "graph_sync",
    "dq_api",
    "collector",
];

/// Text that is never printed.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(pub(super) String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl FromStr for Secret {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub home: PathBuf,
    /// An absolute folder or an `s3://` URL, with no slash at the end. So are the next two.
    pub bucket: String,
    pub exports: String,
    pub warehouse: String,
    /// `None` for SQLite in the home folder.
    pub catalog: Option<Secret>,
    pub catalog_name: String,
    pub catalog_login: Option<CatalogLogin>,
    pub ledger: Option<Secret>,
    /// `AWS_*`, by lower-case name.
    pub aws: BTreeMap<String, Secret>,
    pub dictionaries: Option<String>,
    /// The folder of feeds' definitions.
    pub feeds: String,
    pub skip_gate: bool,
    pub recover_bundles: bool,
    pub reload_interval: Duration,
    pub lease_duration: Duration,
    pub memory_limit_mb: u32,
    /// The most listings in a shard of a batch, about.
    pub shard_rows: NonZeroU32,
    pub neo4j: Option<Neo4j>,
    pub collector: Collector,
    pub discord_webhook: Option<Secret>,
    pub dashboard_url: Option<String>,
    /// The command line prints its results as JSON.
    pub json: bool,
    /// A demo or a shadow run, whose metrics must not reach the log that dashboards read.
    pub is_rehearsal: bool,
    pub json_logs: bool,
    pub log_level: Option<tracing::Level>,
    pub otlp_endpoint: Option<String>,
    pub network: Network,
}

/// How a REST catalog is told who calls it.
#[derive(Clone, Debug)]
pub enum CatalogLogin {
    Token(Secret),
    OAuth(OAuth),
    /// With AWS credentials, for `glue` or `s3tables`.
    SigV4 {
        service: String,
    },
}

#[derive(Clone, Debug)]
pub struct OAuth {
    pub client_id: String,
    pub client_secret: Secret,
    pub scope: String,
    /// `None` for the catalog's own route.
    pub url: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Neo4j {
    pub uri: String,
    pub user: String,
    pub password: Secret,
    pub database: String,
}

#[derive(Clone, Debug)]
pub struct Collector {
    /// `None` for SQLite in the home folder.
    pub database: Option<Secret>,
    pub tick: Duration,
    /// Where `/health` is served, if a setting says so.
    pub http: Option<SocketAddr>,
    /// Networks that sources may be in although they are not public.
    pub allowed: Vec<IpNetwork>,
    /// The zone whose days trends are counted by.
    pub time_zone: Tz,
}

#[derive(Clone, Debug)]
pub struct Network {
    pub grpc: SocketAddr,
    pub http: Option<SocketAddr>,
    /// Comma-separated URLs, by the names in [`PEERS`].
    pub peers: BTreeMap<&'static str, String>,
    /// What this process presents to others.
    pub token: Option<Secret>,
    /// What it accepts from them.
    pub tokens: Tokens,
    pub allow_anonymous: bool,
    pub max_concurrent_requests: usize,
    /// The origins whose pages may call the HTTP routes, or `*`.
    pub cors_origins: Vec<HeaderValue>,
    /// A certificate chain and its key, in PEM files.
    pub tls: Option<(PathBuf, PathBuf)>,
    pub tls_ca: Option<PathBuf>,
}

impl Settings {
    /// The address of a server that stands in for an AWS service, such as `s3`.
    pub fn aws_endpoint(&self, service: &str) -> Option<&str> {
        let own = self.aws.get(&format!("aws_endpoint_url_{service}"));
        own.or_else(|| self.aws.get("aws_endpoint_url"))
            .map(Secret::expose)
    }

    pub fn aws_region(&self) -> &str {
        let set = self
            .aws
            .get("aws_region")
            .or_else(|| self.aws.get("aws_default_region"));
        set.map_or("us-east-1", Secret::expose)
    }
}
