//! Settings, from flags, `SEONGBUN_*`, the variables of the Python deployment and `seongbun.toml`,
//! in that order. `docs/configuration.md` describes each.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use chrono_tz::Tz;
use ip_network::IpNetwork;

use crate::access::Tokens;
use crate::{Context, Kind, Result};

const FILE: &str = "seongbun.toml";

/// Variables that existing deployments set, and the setting that each gives.
const ALIASES: [(&str, &str); 9] = [
    ("GATE_MODE", "gate_mode"),
    ("LOG_FORMAT", "log_format"),
    ("LOG_LEVEL", "log_level"),
    ("ICEBERG_WAREHOUSE", "warehouse"),
    ("NEO4J_BOLT_URI", "neo4j_uri"),
    ("NEO4J_USER", "neo4j_user"),
    ("NEO4J_PASSWORD", "neo4j_password"),
    ("DISCORD_DQ_WEBHOOK_URL", "discord_webhook"),
    ("OTEL_EXPORTER_OTLP_ENDPOINT", "otlp_endpoint"),
];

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
pub struct Secret(String);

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
    pub catalog_token: Option<Secret>,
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
    pub http: SocketAddr,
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
    /// A certificate chain and its key, in PEM files.
    pub tls: Option<(PathBuf, PathBuf)>,
    pub tls_ca: Option<PathBuf>,
}

impl Settings {
    /// Reads this process's environment and settings file, under the given flags.
    pub fn load(flags: BTreeMap<String, String>) -> Result<Self> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        let variables: BTreeMap<_, _> = std::env::vars_os()
            .filter_map(text)
            .filter(|(_, value)| !value.trim().is_empty())
            .collect();
        let named = variables.get("SEONGBUN_CONFIG").map(PathBuf::from);
        let mut values =
            match named.or_else(|| Some(PathBuf::from(FILE)).filter(|path| path.exists())) {
                Some(path) => read_file(&path).or_kind(Kind::Invalid, path.display())?,
                None => BTreeMap::new(),
            };
        let in_file: Vec<_> = values.keys().cloned().collect();
        for (variable, setting) in ALIASES {
            values.extend(
                variables
                    .get(variable)
                    .map(|value| (setting.to_owned(), value.clone())),
            );
        }
        let aws = variables
            .iter()
            .filter(|(name, _)| name.starts_with("AWS_"));
        values.extend(aws.map(|(name, value)| (name.to_lowercase(), value.clone())));
        for (name, value) in &variables {
            values.extend(
                name.strip_prefix("SEONGBUN_")
                    .map(|name| (name.to_lowercase(), value.clone())),
            );
        }
        values.extend(flags);
        Self::parse(values, &in_file)
    }

    /// Settings from these values alone.
    pub fn from_values(values: BTreeMap<String, String>) -> Result<Self> {
        let names: Vec<_> = values.keys().cloned().collect();
        Self::parse(values, &names)
    }

    /// Reports every problem at once.
    /// Of the names that no setting has, those in `strict` are problems.
    fn parse(mut values: BTreeMap<String, String>, strict: &[String]) -> Result<Self> {
        values.retain(|_, value| !value.trim().is_empty());
        let mut source = Source {
            values,
            problems: Vec::new(),
        };
        let settings = source.settings()?;
        let unknown = strict
            .iter()
            .filter(|name| source.values.contains_key(*name));
        source
            .problems
            .extend(unknown.map(|name| format!("{name}: there is no such setting")));
        if source.problems.is_empty() {
            return Ok(settings);
        }
        Err(Kind::Invalid.error(format!("bad settings:\n  {}", source.problems.join("\n  "))))
    }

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

fn read_file(path: &std::path::Path) -> Result<BTreeMap<String, String>> {
    let text = std::fs::read_to_string(path)?;
    // The parser's own report quotes the line, which may hold a password.
    let table: toml::Table = toml::from_str(&text).map_err(|error| {
        let line = error
            .span()
            .map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        Kind::Invalid.error(format!("line {line}: {}", error.message()))
    })?;
    fn plain(value: &toml::Value) -> String {
        match value {
            toml::Value::String(text) => text.clone(),
            toml::Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(","),
            other => other.to_string(),
        }
    }
    Ok(table
        .iter()
        .map(|(name, value)| (name.to_lowercase().replace('-', "_"), plain(value)))
        .collect())
}

struct Source {
    values: BTreeMap<String, String>,
    problems: Vec<String>,
}

impl Source {
    fn settings(&mut self) -> Result<Settings> {
        let home = std::path::absolute(
            self.get("home")
                .unwrap_or_else(|| PathBuf::from(".seongbun")),
        )?;
        let bucket = self
            .location("bucket")
            .unwrap_or_else(|| format!("{}/bucket", home.display()));
        let catalog: Option<Secret> = self.get("catalog");
        let embedded = catalog.is_none() && !bucket.contains("://");
        let beside_catalog = if embedded {
            home.display().to_string()
        } else {
            bucket.clone()
        };
        let neo4j = Neo4j {
            uri: self.get("neo4j_uri").unwrap_or_default(),
            user: self.get("neo4j_user").unwrap_or_else(|| "neo4j".into()),
            password: self.get("neo4j_password").unwrap_or_default(),
            database: self.get("neo4j_database").unwrap_or_else(|| "neo4j".into()),
        };
        if neo4j.uri.contains('@') {
            self.problems.push(
                "neo4j_uri: give the user and password as neo4j_user and neo4j_password".into(),
            );
        }
        let aws = self
            .values
            .extract_if(.., |name, _| name.starts_with("aws_"));
        Ok(Settings {
            aws: aws.map(|(name, value)| (name, Secret(value))).collect(),
            exports: self.location("exports").unwrap_or_else(|| bucket.clone()),
            warehouse: self
                .location("warehouse")
                .unwrap_or_else(|| format!("{beside_catalog}/warehouse")),
            catalog_name: self
                .get("catalog_name")
                .unwrap_or_else(|| "seongbun".into()),
            catalog_token: self.get("catalog_token"),
            ledger: self.get("ledger"),
            dictionaries: self.location("dictionaries"),
            feeds: self
                .location("feeds")
                .map_or_else(|| absolute("feeds"), Ok)
                .map_err(|error| Kind::Invalid.error(error))?,
            skip_gate: self
                .choice("gate_mode", &["skip"], &["enforce", "on", "normal"])
                .unwrap_or(false),
            recover_bundles: self.flag("recover_bundles").unwrap_or(true),
            reload_interval: self.seconds("reload_seconds", 10.0),
            lease_duration: self.seconds("lease_seconds", 60.0),
            memory_limit_mb: self.get("memory_limit_mb").unwrap_or(512),
            neo4j: (!neo4j.uri.is_empty()).then_some(neo4j),
            discord_webhook: self.get("discord_webhook"),
            dashboard_url: self.get("dashboard_url"),
            json: self.flag("json").unwrap_or(false),
            is_rehearsal: false,
            json_logs: self
                .choice("log_format", &["json"], &["text", "plain", "console"])
                .unwrap_or(false),
            log_level: self.log_level(),
            otlp_endpoint: self.get("otlp_endpoint"),
            network: self.network(),
            collector: self.collector(),
            home,
            bucket,
            catalog,
        })
    }

    fn collector(&mut self) -> Collector {
        let mut allowed = Vec::new();
        for text in self
            .get::<String>("collector_allow")
            .unwrap_or_default()
            .split_terminator(',')
            .map(str::trim)
        {
            match text
                .parse::<IpAddr>()
                .map(IpNetwork::from)
                .or_else(|_| IpNetwork::from_str_truncate(text))
            {
                Ok(network) => allowed.push(network),
                Err(_) => self.problems.push(format!(
                    "collector_allow: {text:?} is not an address or a network such as 10.0.0.0/8"
                )),
            }
        }
        Collector {
            database: self.get("collector_database"),
            tick: self.seconds("collector_tick_seconds", 60.0),
            http: self
                .get("collector_http")
                .unwrap_or_else(|| ([127, 0, 0, 1], 18090).into()),
            time_zone: self.get("collector_time_zone").unwrap_or(Tz::Asia__Seoul),
            allowed,
        }
    }

    fn network(&mut self) -> Network {
        let certificate = self.get("tls_cert");
        let key = self.get("tls_key");
        if certificate.is_some() != key.is_some() {
            self.problems
                .push("tls_cert and tls_key: set both or neither".into());
        }
        Network {
            grpc: self
                .get("grpc")
                .unwrap_or_else(|| ([127, 0, 0, 1], 50051).into()),
            http: self.get("http"),
            peers: PEERS
                .into_iter()
                .filter_map(|name| Some((name, self.get(name)?)))
                .collect(),
            token: self.get("token"),
            tokens: self.get("tokens").unwrap_or_default(),
            allow_anonymous: self.flag("allow_anonymous").unwrap_or(false),
            max_concurrent_requests: self.get("max_concurrent_requests").unwrap_or(256),
            tls: certificate.zip(key),
            tls_ca: self.get("tls_ca"),
        }
    }

    fn get<T: FromStr<Err: Display>>(&mut self, name: &str) -> Option<T> {
        let parsed = self.values.remove(name)?.trim().parse();
        parsed
            .map_err(|problem| self.problems.push(format!("{name}: {problem}")))
            .ok()
    }

    fn choice(&mut self, name: &str, yes: &[&str], no: &[&str]) -> Option<bool> {
        let value = self.get::<String>(name)?.to_lowercase();
        if !yes.contains(&value.as_str()) && !no.contains(&value.as_str()) {
            self.problems.push(format!(
                "{name}: expected {} or {}, not {value:?}",
                yes[0], no[0]
            ));
        }
        Some(yes.contains(&value.as_str()))
    }

    fn flag(&mut self, name: &str) -> Option<bool> {
        self.choice(
            name,
            &["true", "1", "yes", "on"],
            &["false", "0", "no", "off"],
        )
    }

    fn seconds(&mut self, name: &str, default: f64) -> Duration {
        let seconds = self.get(name).unwrap_or(default);
        if !(0.01..=86_400.0).contains(&seconds) {
            self.problems
                .push(format!("{name}: expected 0.01 to 86400"));
            return Duration::ZERO;
        }
        Duration::from_secs_f64(seconds)
    }

    /// Python's names for the levels are read too.
    fn log_level(&mut self) -> Option<tracing::Level> {
        if let Some(level) = self.values.get_mut("log_level") {
            *level = level
                .to_lowercase()
                .replace("warning", "warn")
                .replace("critical", "error");
        }
        self.get("log_level")
    }

    fn location(&mut self, name: &str) -> Option<String> {
        let value = self.get::<String>(name)?;
        let location = match value.split_once("://") {
            Some(("s3" | "s3a", rest)) => Ok(format!("s3://{rest}")),
            Some(("file", path)) => absolute(path),
            Some((scheme, _)) => Err(format!(
                "expected a folder or an s3:// URL, not {scheme}://"
            )),
            None => absolute(&value),
        };
        let location = location
            .map_err(|problem| self.problems.push(format!("{name}: {problem}")))
            .ok()?;
        Some(location.trim_end_matches('/').to_owned())
    }
}

/// Storage keys cannot hold `..`, so it is resolved here.
fn absolute(path: &str) -> Result<String, String> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path)
        .map_err(|error| error.to_string())?
        .components()
    {
        if component == std::path::Component::ParentDir {
            resolved = resolved.canonicalize().unwrap_or(resolved);
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    Ok(resolved.display().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(values: &[(&str, &str)]) -> Result<Settings> {
        Settings::from_values(
            values
                .iter()
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
        )
    }

    #[test]
    fn every_bad_setting_is_reported_at_once() {
        let error =
            parse(&[("gate_mode", "maybe"), ("grpc", "nowhere"), ("buckt", "x")]).unwrap_err();
        for name in ["gate_mode", "grpc", "buckt"] {
            assert!(error.message.contains(name), "{error}");
        }
    }

    #[test]
    fn an_empty_value_is_unset() {
        let settings = parse(&[
            ("neo4j_uri", ""),
            ("aws_access_key_id", " "),
            ("gate_mode", ""),
        ])
        .unwrap();
        assert!(settings.neo4j.is_none() && settings.aws.is_empty() && !settings.skip_gate);
    }

    #[test]
    fn secrets_are_not_printed() {
        let names = [
            "catalog",
            "ledger",
            "neo4j_password",
            "discord_webhook",
            "token",
            "aws_secret_access_key",
        ];
        let mut values: Vec<_> = names.iter().map(|name| (*name, "hunter2")).collect();
        values.extend([
            ("neo4j_uri", "bolt://localhost"),
            ("tokens", "team:read:hunter2hunter2hunter2"),
        ]);
        assert!(!format!("{:?}", parse(&values).unwrap()).contains("hunter2"));
        assert!(
            !parse(&[("tokens", "hunter2")])
                .unwrap_err()
                .message
                .contains("hunter2")
        );
    }

    #[test]
    fn a_relative_folder_becomes_a_plain_absolute_one() {
        let bucket = parse(&[("bucket", "../x/./y/")]).unwrap().bucket;
        assert!(
            bucket.starts_with('/') && bucket.ends_with("/x/y") && !bucket.contains(".."),
            "{bucket}"
        );
    }
}
