//! Settings, from flags, `SEONGBUN_*`, the variables of the Python deployment and `seongbun.toml`,
//! in that order. `docs/configuration.md` describes each.

mod parse;
mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use parse::location;
pub use values::{CatalogLogin, Collector, Neo4j, Network, OAuth, PEERS, Secret, Settings};

use self::parse::Source;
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
