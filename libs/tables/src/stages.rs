//! The values of `stage` in `dq_metrics`, which dashboards rely on.

/// Written by the crawler.
pub const CRAWL: &str = "crawl";
pub const GATE: &str = "bronze_gate";
pub const SILVER: &str = "bronze_to_silver";
pub const BACKFILL: &str = "bronze_to_silver_backfill";
pub const GOLD: &str = "silver_to_gold";
/// Starts the stage of a feed, which is part of no batch. The feed's name follows.
pub const FEED_PREFIX: &str = "feed_";
