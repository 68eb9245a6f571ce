//! A lake's rows, without what differs between two runs of the same batches, and their invariants.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use itertools::Itertools;
use seongbun_lake::{Lake, Micros, Part, Row, TableDef};
use seongbun_tables::dates::{BACKFILL_JOB, without_backfills};
use seongbun_tables::record::{Derived, Published};
use seongbun_tables::*;

#[derive(Debug, PartialEq)]
pub struct State {
    pub current: Vec<Product>,
    pub history: Vec<Product>,
    pub errors: Vec<Rejected>,
    pub offers: Vec<Offer>,
    pub formulas: Vec<Formula>,
    pub lineage: Vec<Descent>,
    pub changes: Vec<ProductChange>,
    pub frequency: Vec<Frequency>,
    pub mart: Vec<IngredientUse>,
    pub ingested: Vec<Ingested>,
    pub metrics: Vec<Metric>,
}

async fn plain<R: Row + Debug>(lake: &Lake, def: &TableDef, forget: impl Fn(&mut R)) -> Vec<R> {
    let mut rows = lake.rows::<R>(def).await.unwrap();
    rows.iter_mut().for_each(forget);
    rows.sort_by_cached_key(|row| format!("{row:?}"));
    rows
}

impl State {
    pub async fn of(lake: &Lake) -> Self {
        let forget_job = |job: &mut Text| drop(job.take_if(|job| !job.starts_with(BACKFILL_JOB)));
        let product = |row: &mut Product| forget_job(&mut row.batch_job);
        Self {
            current: plain(lake, &CURRENT, product).await,
            history: plain(lake, &HISTORY, product).await,
            errors: plain(lake, &ERROR, |row: &mut Rejected| row.batch_job = None).await,
            offers: plain(lake, &OFFERS, |row: &mut Offer| {
                forget_job(&mut row.batch_job)
            })
            .await,
            formulas: plain(lake, &FORMULAS, |row: &mut Formula| {
                forget_job(&mut row.batch_job)
            })
            .await,
            lineage: plain(lake, &LINEAGE, |row: &mut Descent| row.batch_job = None).await,
            changes: plain(lake, &CHANGE_LOG, |row: &mut ProductChange| {
                row.batch_job = None;
                row.silver_snapshot_id = None;
            })
            .await,
            frequency: plain(lake, &FREQUENCY, |row: &mut Frequency| row.batch_job = None).await,
            mart: plain(lake, &MART, |row: &mut IngredientUse| row.batch_job = None).await,
            ingested: plain(lake, &INGEST_LOG, |row: &mut Ingested| {
                row.ingest_start_time = Micros(0)
            })
            .await,
            metrics: plain(lake, &DQ_METRICS, |row: &mut Metric| {
                (row.run_id, row.created_at) = (None, None)
            })
            .await,
        }
    }

    pub fn rejected(&self) -> usize {
        self.errors
            .iter()
            .filter(|row| row.error_type.as_deref() != Some("UNMAPPED_RESIDUAL"))
            .count()
    }

    pub fn no_date_is_doubled(&self) {
        assert!(
            self.current.iter().map(|row| &row.product_id).all_unique(),
            "current repeats a product"
        );
        assert!(
            self.history
                .iter()
                .map(|row| (row.batch_date, &row.batch_job, &row.product_id).hashable())
                .all_unique(),
            "history doubles a date"
        );
        assert!(
            self.changes
                .iter()
                .map(|row| (row.batch_date, &row.product_id).hashable())
                .all_unique(),
            "the change log doubles a date"
        );
        assert!(
            self.frequency
                .iter()
                .map(|row| (row.batch_date, &row.category_id, row.rank).hashable())
                .all_unique(),
            "frequency doubles a date"
        );
        assert!(
            self.metrics
                .iter()
                .map(|row| (&row.batch_date, &row.stage, &row.metric_name))
                .all_unique(),
            "the metrics double a date"
        );
    }

    /// Each product that was written with offers has one that stands for it, and its main formula.
    /// A date that history lacks has neither.
    pub fn listings_match_history(&self) {
        let of_batch = |job: &Text| job.is_none();
        let products = self
            .history
            .iter()
            .filter(|row| row.shop.is_some() && of_batch(&row.batch_job));
        let products = products.map(|row| (row.batch_date, &row.product_id, &row.formula_id));
        let survivors = self
            .offers
            .iter()
            .filter(|row| row.error_type.is_none() && of_batch(&row.batch_job));
        let survivors = survivors.map(|row| (row.batch_date, &row.product_id, &row.formula_id));
        assert_eq!(
            survivors.sorted().collect_vec(),
            products.clone().sorted().collect_vec()
        );

        let formulas: BTreeSet<_> = self
            .formulas
            .iter()
            .map(|row| (row.batch_date, &row.product_id, &row.formula_id))
            .collect();
        assert!(
            products
                .into_iter()
                .all(|product| formulas.contains(&product)),
            "a product lacks its formula"
        );
        let dates: BTreeSet<_> = self.history.iter().map(|row| row.batch_date).collect();
        let others = self
            .formulas
            .iter()
            .filter(|row| of_batch(&row.batch_job))
            .map(|row| row.batch_date);
        let mut others = others.chain(self.lineage.iter().map(|row| row.batch_date));
        assert!(
            others.all(|date| dates.contains(&date)),
            "a date has rows, and no history"
        );
    }

    /// From nothing, each date's log must lead to that date's history, and the last to current.
    pub fn logs_replay_to_silver(&self) {
        self.listings_match_history();
        let logged = |row: &ProductChange| {
            (
                &row.product_name,
                &row.product_brand,
                &row.category_id,
                &row.goods_no,
                &row.product_ingredients,
                row.rating,
                row.review_count,
                &row.review_stats,
            )
                .hashable()
        };
        let kept = |row: &Product| {
            let values = (
                &row.product_name,
                &row.product_brand,
                &row.category,
                &row.goods_no,
                &row.product_ingredients,
                row.rating,
                row.review_count,
                &row.review_stats,
            );
            (row.product_id.clone(), values.hashable())
        };
        let normal = || self.history.iter().filter(|row| row.batch_job.is_none());
        let mut replayed = BTreeMap::new();
        for date in normal()
            .map(|row| row.batch_date)
            .chain(self.changes.iter().map(|row| row.batch_date))
            .sorted()
            .dedup()
        {
            for row in self.changes.iter().filter(|row| row.batch_date == date) {
                let id = row.product_id.clone();
                let values = logged(row);
                let fits = match row.change_type.as_deref().unwrap() {
                    "NEW" => replayed.insert(id, values).is_none(),
                    "CHANGED" => replayed.insert(id, values.clone()).is_some_and(|old| {
                        old != values
                            || row.changed_fields == Some(vec!["variant_allergens".into()])
                    }),
                    _ => replayed.remove(&id) == Some(values),
                };
                assert!(
                    fits,
                    "the change logs do not replay: {row:?} does not follow from the rows before it"
                );
            }
            assert_eq!(
                replayed,
                normal()
                    .filter(|row| row.batch_date == date)
                    .map(kept)
                    .collect(),
                "the change logs do not replay to history"
            );
        }
        assert_eq!(
            replayed,
            self.current.iter().map(kept).collect(),
            "the change logs do not replay to current"
        );
    }
}

/// Floats have no hash, and text does.
trait Hashable: Debug + Sized {
    fn hashable(self) -> String {
        format!("{self:?}")
    }
}

impl<T: Debug> Hashable for T {}

/// The batch that current holds.
/// Error and history must hold the same, as a reader of a SQL catalog sees them.
pub async fn one_batch_in_silver(lake: &Lake) -> Option<Published> {
    let [current, error, history] = lake.load_all([&CURRENT, &ERROR, &HISTORY]).await.unwrap();
    let published = current?.record::<Published>().unwrap();
    assert_eq!(
        error.and_then(|table| table.record().unwrap()),
        published,
        "current and error hold two batches"
    );
    let in_history: Vec<Product> = match history {
        Some(history) => history
            .scan()
            .only(without_backfills(seongbun_lake::Filter::default()))
            .rows()
            .await
            .unwrap(),
        None => Vec::new(),
    };
    let newest = in_history
        .into_iter()
        .max_by_key(|row| row.batch_date)
        .and_then(|row| row.batch_job);
    assert_eq!(
        newest,
        published.as_ref().map(|note| note.job.clone()),
        "current and history hold two batches"
    );
    published
}

/// Whether Gold belongs to the published batch, and no rollback is half done.
pub async fn is_settled(lake: &Lake) -> bool {
    let [Some(current), Some(mart)] = lake.load_all([&CURRENT, &MART]).await.unwrap() else {
        return false;
    };
    let built = mart.record::<Derived>().unwrap().map(|note| note.silver);
    current.property("seongbun.rolling-back-to").is_none()
        && built
            == current
                .record::<Published>()
                .unwrap()
                .map(|note| note.snapshot)
}

/// Every snapshot that a table still names can be read.
pub async fn no_live_file_is_gone(lake: &Lake) {
    for table in lake.load_each(&all()).await.unwrap().into_iter().flatten() {
        for snapshot in table
            .refs()
            .unwrap()
            .values()
            .map(|reference| reference.snapshot_id)
            .unique()
        {
            for Part { file, .. } in table.scan_at(Some(snapshot)).parts().await.unwrap() {
                assert!(
                    lake.store().size(file.file_path()).await.unwrap().is_some(),
                    "{} is gone",
                    file.file_path()
                );
            }
        }
    }
}
