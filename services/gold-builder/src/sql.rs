//! Gold's SQL files, and their versions.

use itertools::Itertools;
use seongbun_runtime::Fingerprint;
use seongbun_tables::INCI_BY_NAME;

pub const PLAIN_STATS: &str = include_str!("sql/plain_stats.sql");
pub const PREPARE: &str = include_str!("sql/prepare.sql");
pub const COMPARE: &str = include_str!("sql/compare.sql");
pub const ALLERGEN_NEWS: &str = include_str!("sql/allergen_news.sql");
pub const OLD_LABELS: &str = include_str!("sql/old_labels.sql");
pub const ONLY_READ_OTHERWISE: &str = include_str!("sql/only_read_otherwise.sql");
pub const COUNT: &str = include_str!("sql/count.sql");
pub const SUM: &str = include_str!("sql/sum.sql");
pub const CHANGE_LOG: &str = include_str!("sql/change_log.sql");
pub const FREQUENCY: &str = include_str!("sql/frequency.sql");
pub const MART: &str = include_str!("sql/mart.sql");
pub const METRICS: &str = include_str!("sql/metrics.sql");
pub const TRENDS: &str = include_str!("sql/trends.sql");

/// The tables that [`COUNT`] makes.
pub const COUNTS: [&str; 3] = ["counted_uses", "counted_changes", "gained_allergens"];

/// Raise it when a change of the Rust around the files changes Gold's rows.
const REVISION: u32 = 1;

/// The version of the SQL that builds a batch's Gold. With another, a rerun builds Gold again.
pub fn batch_version() -> String {
    version_of(&[
        PLAIN_STATS,
        PREPARE,
        COMPARE,
        ALLERGEN_NEWS,
        OLD_LABELS,
        ONLY_READ_OTHERWISE,
        COUNT,
        SUM,
        INCI_BY_NAME,
        CHANGE_LOG,
        FREQUENCY,
        MART,
        METRICS,
    ])
}

pub fn trends_version() -> String {
    version_of(&[TRENDS])
}

/// Comment lines, line breaks and indentation do not count.
fn version_of(files: &[&str]) -> String {
    let mut version = Fingerprint::new("gold sql", REVISION);
    for file in files {
        let code = file
            .lines()
            .filter(|line| !line.trim_start().starts_with("--"));
        version = version.with("file", code.flat_map(str::split_whitespace).join(" "));
    }
    version.finish()
}

#[cfg(test)]
mod tests {
    use super::version_of;

    #[test]
    fn a_corrected_query_has_another_version_and_a_reformatted_one_has_not() {
        let version = version_of(&["SELECT count(*) FROM silver"]);
        assert_eq!(
            version,
            version_of(&["-- Products.\nSELECT count(*)\n    FROM silver\n"])
        );
        assert_ne!(version, version_of(&["SELECT count(category) FROM silver"]));
    }
}
