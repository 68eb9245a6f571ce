//! Turns named text into settings, and gathers every problem.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use chrono_tz::Tz;
use http::HeaderValue;
use ip_network::IpNetwork;

use super::values::{CatalogLogin, Collector, Neo4j, Network, OAuth, PEERS, Secret, Settings};
use crate::{Kind, Result};

const SHARD_ROWS: NonZeroU32 = NonZeroU32::new(8192).unwrap();

pub struct Source {
    pub values: BTreeMap<String, String>,
    pub problems: Vec<String>,
}

impl Source {
    pub fn settings(&mut self) -> Result<Settings> {
        let home: String = self.get("home").unwrap_or_else(|| ".seongbun".into());
        let home = PathBuf::from(absolute(&home).map_err(|error| Kind::Invalid.error(error))?);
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
            catalog_login: self.catalog_login(),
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
            shard_rows: self.get("shard_rows").unwrap_or(SHARD_ROWS),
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

    fn catalog_login(&mut self) -> Option<CatalogLogin> {
        let token = self.get("catalog_token").map(CatalogLogin::Token);
        let oauth = self.oauth().map(CatalogLogin::OAuth);
        let sigv4 = self
            .get("catalog_sigv4")
            .map(|service| CatalogLogin::SigV4 { service });
        let mut logins = [token, oauth, sigv4].into_iter().flatten();
        let login = logins.next();
        if logins.next().is_some() {
            self.problems
                .push("catalog_token, catalog_credential and catalog_sigv4: set only one".into());
        }
        login
    }

    fn oauth(&mut self) -> Option<OAuth> {
        let scope = self
            .get("catalog_scope")
            .unwrap_or_else(|| "catalog".into());
        let url = self.get("catalog_oauth_url");
        let credential: String = self.get("catalog_credential")?;
        let Some((client_id, client_secret)) = credential.split_once(':') else {
            self.problems
                .push("catalog_credential: expected CLIENT_ID:CLIENT_SECRET".into());
            return None;
        };
        Some(OAuth {
            client_id: client_id.to_owned(),
            client_secret: Secret(client_secret.to_owned()),
            scope,
            url,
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
            http: self.get("collector_http"),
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
            cors_origins: self.cors_origins(),
            tls: certificate.zip(key),
            tls_ca: self.get("tls_ca"),
        }
    }

    fn cors_origins(&mut self) -> Vec<HeaderValue> {
        let texts: String = self.get("cors_origins").unwrap_or_default();
        let mut origins = Vec::new();
        for text in texts.split_terminator(',').map(str::trim) {
            match origin(text) {
                Some(origin) => origins.push(origin),
                None => self.problems.push(format!(
                    "cors_origins: {text:?} is neither * nor an origin such as https://shop.example"
                )),
            }
        }
        origins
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
        location(&value)
            .map_err(|problem| self.problems.push(format!("{name}: {problem}")))
            .ok()
    }
}

/// A folder or an `s3://` URL as a user gives it, made absolute, with no slash at the end.
pub fn location(text: &str) -> Result<String, String> {
    let location = match text.split_once("://") {
        Some(("s3" | "s3a", rest)) => format!("s3://{rest}"),
        Some(("file", path)) => absolute(path)?,
        Some((scheme, _)) => {
            return Err(format!(
                "expected a folder or an s3:// URL, not {scheme}://"
            ));
        }
        None => absolute(text)?,
    };
    Ok(location.trim_end_matches('/').to_owned())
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

/// As a browser sends it: in lower case, with no default port and no slash at the end.
fn origin(text: &str) -> Option<HeaderValue> {
    if text == "*" {
        return Some(HeaderValue::from_static("*"));
    }
    let url = url::Url::parse(text).ok()?;
    let is_bare = url.path() == "/" && url.origin().is_tuple() && !text.contains('*');
    is_bare.then(|| url.origin().ascii_serialization().parse().ok())?
}
