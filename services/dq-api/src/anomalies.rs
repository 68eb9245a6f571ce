//! Finds values that are far from those of earlier batches. `docs/monitoring.md` has the method.

use std::collections::{BTreeMap, BTreeSet};

use seongbun_proto::dq_api::v1::StageMetrics;
use seongbun_runtime::{median, metric_text};

/// The batches that are looked back on. Once too few of them are unflagged, a new level is normal.
const WINDOW: usize = 12;
const FEWEST: usize = 5;
/// How many spreads from the median a value may lie.
const SPREADS: f64 = 5.0;
/// Makes a median absolute deviation comparable to a standard deviation.
const MAD_SCALE: f64 = 1.4826;

/// Flags one stage's runs, which come oldest first.
pub fn flag(mut runs: Vec<&mut StageMetrics>) {
    for place in 0..runs.len() {
        let (earlier, rest) = runs.split_at_mut(place);
        let earlier = &earlier[place.saturating_sub(WINDOW)..];
        let run = &mut rest[0];
        let names: BTreeSet<_> = earlier
            .iter()
            .chain([&*run])
            .flat_map(|run| run.metrics.keys())
            .collect();
        let judge = |name: &String| {
            let unflagged = earlier
                .iter()
                .filter(|run| !run.anomalies.contains_key(name));
            Some((
                name.clone(),
                describe(
                    name,
                    value(run, name)?,
                    unflagged.filter_map(|run| value(run, name)).collect(),
                )?,
            ))
        };
        let anomalies: BTreeMap<_, _> = names.into_iter().filter_map(judge).collect();
        run.anomalies = anomalies;
        run.too_little_history = earlier.len() < FEWEST;
    }
}

/// An error type that did not occur has no row.
fn value(run: &StageMetrics, name: &str) -> Option<f64> {
    run.metrics
        .get(name)
        .copied()
        .or(name.starts_with("err_").then_some(0.0))
}

fn describe(name: &str, value: f64, earlier: Vec<f64>) -> Option<String> {
    if earlier.len() < FEWEST {
        return None;
    }
    let usual = median(earlier.clone());
    let deviation = MAD_SCALE * median(earlier.iter().map(|value| (value - usual).abs()).collect());
    // A metric that has stood still would otherwise be flagged for its first small step.
    let least = if name.ends_with("_rate") {
        0.005
    } else {
        usual.abs().sqrt().max(1.0)
    };
    let far = (value - usual).abs() > SPREADS * deviation.max(least);
    far.then(|| {
        format!(
            "{name} is {}, and usually about {}",
            metric_text(name, value),
            metric_text(name, usual)
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(name: &str, values: &[f64]) -> Vec<StageMetrics> {
        let run = |value: &f64| StageMetrics {
            metrics: [(name.into(), *value)]
                .into_iter()
                .filter(|(_, value)| *value >= 0.0)
                .collect(),
            ..Default::default()
        };
        let mut runs: Vec<_> = values.iter().map(run).collect();
        flag(runs.iter_mut().collect());
        runs
    }

    fn flagged(name: &str, values: &[f64]) -> Vec<usize> {
        judged(name, values)
            .iter()
            .enumerate()
            .filter(|(_, run)| !run.anomalies.is_empty())
            .map(|(place, _)| place)
            .collect()
    }

    #[test]
    fn nothing_is_flagged_on_too_little_history() {
        let runs = judged("silver_ok", &[3000.0, 3000.0, 3000.0, 3000.0, 10.0, 10.0]);
        assert!(runs[4].too_little_history && runs[4].anomalies.is_empty());
        assert!(!runs[5].too_little_history);
        assert_eq!(
            runs[5].anomalies["silver_ok"],
            "silver_ok is 10, and usually about 3,000"
        );
    }

    #[test]
    fn ordinary_noise_passes_and_a_jump_does_not() {
        assert_eq!(
            flagged(
                "silver_ok",
                &[
                    3300.0, 3348.0, 3290.0, 3401.0, 3350.0, 3420.0, 2400.0, 3380.0
                ]
            ),
            [6]
        );
        assert_eq!(
            flagged("match_rate", &[0.99, 0.99, 0.99, 0.99, 0.99, 0.985, 0.93]),
            [6]
        );
    }

    #[test]
    fn flagged_batches_stay_out_of_the_baseline_until_their_level_has_lasted() {
        let values: Vec<_> = [3000.0; 5].into_iter().chain([1000.0; 20]).collect();
        assert_eq!(flagged("silver_ok", &values), (5..13).collect::<Vec<_>>());
    }

    #[test]
    fn an_error_type_that_appears_or_vanishes_is_flagged() {
        assert_eq!(
            flagged("err_X", &[-1.0, -1.0, -1.0, -1.0, -1.0, 400.0]),
            [5]
        );
        assert_eq!(
            flagged("err_X", &[400.0, 410.0, 400.0, 390.0, 400.0, -1.0]),
            [5]
        );
    }
}
