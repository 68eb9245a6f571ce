//! A process's own metrics, for Prometheus.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::Result;

type Labels = [(&'static str, String); 2];

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels, Histogram>,
    stages: Family<Labels, Histogram>,
    reloads: Family<[(&'static str, &'static str); 1], Counter>,
    reference_broken: Gauge,
    overdue: Family<[(&'static str, String); 1], Gauge>,
}

impl Default for Metrics {
    fn default() -> Self {
        let seconds: fn() -> Histogram = || Histogram::new(exponential_buckets(0.0005, 4.0, 12));
        let requests = Family::new_with_constructor(seconds);
        let stages = Family::new_with_constructor(seconds);
        let reloads = Family::default();
        let reference_broken = Gauge::default();
        let overdue = Family::default();
        let mut registry = Registry::with_prefix("seongbun");
        registry.register(
            "request_seconds",
            "Time until a reply begins",
            requests.clone(),
        );
        registry.register(
            "stage_seconds",
            "Wall time of the stages of batches",
            stages.clone(),
        );
        registry.register(
            "reference_reloads",
            "Loads of changed reference tables",
            reloads.clone(),
        );
        registry.register(
            "reference_broken",
            "1 while the newest tables do not load",
            reference_broken.clone(),
        );
        registry.register(
            "feed_files_overdue",
            "Files of the last week that are overdue",
            overdue.clone(),
        );
        Self {
            registry,
            requests,
            stages,
            reloads,
            reference_broken,
            overdue,
        }
    }
}

impl Metrics {
    pub fn request(&self, method: &str, status: &str, took: Duration) {
        let labels = [("method", method.to_owned()), ("status", status.to_owned())];
        self.requests
            .get_or_create(&labels)
            .observe(took.as_secs_f64());
    }

    pub fn stage(&self, stage: &str, outcome: &str, took: Duration) {
        let labels = [("stage", stage.to_owned()), ("outcome", outcome.to_owned())];
        self.stages
            .get_or_create(&labels)
            .observe(took.as_secs_f64());
    }

    pub fn reload(&self, succeeded: bool) {
        self.reloads
            .get_or_create(&[("outcome", if succeeded { "ok" } else { "failed" })])
            .inc();
        self.reference_broken.set((!succeeded).into());
    }

    pub fn overdue(&self, feed: &str, files: u32) {
        self.overdue
            .get_or_create(&[("feed", feed.to_owned())])
            .set(files.into());
    }

    /// In the OpenMetrics text format.
    pub fn render(&self) -> Result<String> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }
}
