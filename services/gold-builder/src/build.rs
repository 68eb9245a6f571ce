//! Builds the Gold of the batch that was published last, unless it is built.

use seongbun_lake::{Change, DataFile, Fenced, Files, Filter, Lake, Remove, Table};
use seongbun_proto::gold_builder::v1::{BuildRequest, BuildResponse};
use seongbun_runtime::{Channel, Conflict, Context, Mode, Result, Stamp, blocking};
use seongbun_spread::Executors;
use seongbun_tables::record::{Derived, Published, batch_tag};
use seongbun_tables::{CHANGE_LOG, CURRENT, FREQUENCY, INCI_MAPPING, MART, dates};

use crate::derive::{self, Derivation, Products, Sums, Targets};
use crate::{sql, tasks};

/// What Gold is built from, and what it was last built from.
struct Sources {
    current: Table,
    batch: Published,
    /// Another tool has since written a later date to Silver, and so has built the mart.
    is_overtaken: bool,
    mapping: Option<Table>,
    last_build: Option<Derived>,
}

pub struct Helpers {
    pub normalizer: Option<Channel>,
    /// Without them, this process compares the products itself.
    pub executors: Option<Executors>,
}

pub async fn build(lake: &Lake, helpers: Helpers, request: BuildRequest) -> Result<BuildResponse> {
    let sources = Sources::load(lake).await?;
    refuse_another_snapshot(request.silver_snapshot, sources.as_ref())?;
    let Some(sources) = sources else {
        return Ok(BuildResponse::default());
    };
    if let Some(built) = sources.built(request.keep_mapping) {
        return Ok(BuildResponse {
            had_work: false,
            batch_job: built.job.clone(),
            metrics: built.metrics.clone(),
            allergen_news: built.allergen_news.clone(),
        });
    }
    let Mode::Write(epoch) = Mode::of(request.epoch) else {
        return Ok(BuildResponse {
            had_work: true,
            ..BuildResponse::default()
        });
    };
    let built = write(&lake.fenced(epoch), helpers, sources).await?;
    Ok(BuildResponse {
        had_work: true,
        batch_job: built.job,
        metrics: built.metrics,
        allergen_news: built.allergen_news,
    })
}

/// A request that names no snapshot, with 0, takes whichever was published last.
fn refuse_another_snapshot(asked: i64, sources: Option<&Sources>) -> Result<()> {
    if asked == 0 || sources.is_some_and(|sources| sources.batch.snapshot == asked) {
        return Ok(());
    }
    Err(Conflict::TableChanged.error(format!(
        "snapshot {asked} of Silver is no longer the published one: run again"
    )))
}

impl Sources {
    /// `None` when we have published no batch.
    async fn load(lake: &Lake) -> Result<Option<Self>> {
        let [current, mapping, mart] = lake.load_all([&CURRENT, &INCI_MAPPING, &MART]).await?;
        let Some(current) = current else {
            return Ok(None);
        };
        let Some(batch) = Published::last(&current)? else {
            return Ok(None);
        };
        let is_overtaken = dates::of_current(&current).await? > Some(batch.date);
        let last_build = match mart {
            Some(mart) if is_overtaken => mart.record_at(&batch_tag(batch.date))?,
            Some(mart) => mart.record()?,
            None => None,
        };
        Ok(Some(Self {
            current,
            batch,
            is_overtaken,
            mapping,
            last_build,
        }))
    }

    fn mapping_snapshot(&self) -> Option<i64> {
        self.mapping.as_ref().and_then(Table::data_snapshot)
    }

    /// The last build, if it stands. With `keep_older`, one from an older mapping or SQL does too.
    fn built(&self, keep_older: bool) -> Option<&Derived> {
        let build = self
            .last_build
            .as_ref()
            .filter(|build| build.silver == self.batch.snapshot)?;
        let is_fresh =
            build.mapping == self.mapping_snapshot() && build.sql_version == sql::batch_version();
        (is_fresh || keep_older).then_some(build)
    }
}

async fn write(fenced: &Fenced, helpers: Helpers, sources: Sources) -> Result<Derived> {
    let lake = fenced.lake();
    let date = sources.batch.date;
    let last_stamp = sources
        .last_build
        .as_ref()
        .and_then(|build| Stamp::of_job(&build.job));
    let job = format!(
        "iceberg_silver_to_gold_{}",
        Stamp::after(last_stamp, lake.env().clock.now())
    );
    let targets = Targets::load(lake).await?;
    let mart_before = targets.mart.clone();

    let derivation = derivation(&sources, helpers.normalizer.is_some(), job.clone())?;
    let (change_log, derived) = derive(lake, helpers, derivation, &sources, targets).await?;

    let record = Derived {
        date,
        job,
        silver: sources.batch.snapshot,
        mapping: sources.mapping_snapshot(),
        sql_version: sql::batch_version(),
        metrics: derived.metrics,
        allergen_news: derived.allergen_news,
    };
    let of_date = Remove::Where(Filter::on(date));
    let change_log = Change::rows(&CHANGE_LOG, of_date.clone(), change_log).with_record(&record)?;
    let frequency = Change::rows(&FREQUENCY, of_date, derived.frequency).with_record(&record)?;
    let mut mart = Change::rows(&MART, Remove::All, derived.mart)
        .with_record(&record)?
        .tagged(batch_tag(date));
    if sources.is_overtaken {
        mart = mart.off_main();
    } else if let Some(tag) = tag_for_another_tools_mart(&sources, &mart_before) {
        mart = mart.tag(tag, mart_before.data_snapshot());
    }
    // The mart goes last: its record is what says that Gold is built.
    fenced
        .commit_in_steps(vec![vec![change_log, frequency], vec![mart]])
        .await?;
    Ok(record)
}

fn derivation(sources: &Sources, has_normalizer: bool, job: String) -> Result<Derivation> {
    let Sources { current, batch, .. } = sources;
    let base_batch = match batch.base {
        Some(base) => current.record_of::<Published>(base)?,
        None => None,
    };
    let has_same_reference = base_batch
        .as_ref()
        .is_some_and(|base| base.reference == batch.reference);
    Ok(Derivation {
        job,
        date: batch.date,
        silver_snapshot: batch.snapshot,
        base_is_ours: base_batch.is_some(),
        reread_with: (has_normalizer && !has_same_reference).then(|| batch.reference.clone()),
    })
}

/// Gives the change log's files, and all else.
async fn derive(
    lake: &Lake,
    helpers: Helpers,
    derivation: Derivation,
    sources: &Sources,
    targets: Targets,
) -> Result<(Vec<DataFile>, Sums)> {
    let settings = lake.env().settings.clone();
    // The batch's own snapshot, since another tool may have rewritten the head.
    let silver = sources.current.scan_at(Some(sources.batch.snapshot));
    let base = sources.current.scan_at(sources.batch.base);
    let mapping = Files::of(sources.mapping.clone());

    if let Some(executors) = &helpers.executors {
        let scans = [silver, base];
        let comparing = tasks::hand_out(lake, executors, &derivation, scans, &targets.change_log);
        let ((change_log, counts), mapping) = futures::try_join!(comparing, mapping)?;
        return blocking(move || {
            let mut duck = derivation.open(&settings)?;
            counts.add_to(&duck)?;
            Ok((
                change_log,
                derive::sum(&mut duck, mapping.as_ref(), &targets)?,
            ))
        })
        .await;
    }

    let base = async { base.open().await.context("the batch's base") };
    let (silver, base, mapping) = futures::try_join!(silver.open(), base, mapping)?;
    let normalizer = helpers.normalizer;
    blocking(move || {
        let mut duck = derivation.open(&settings)?;
        let products = Products { silver, base };
        let change_log =
            derivation.compare(&mut duck, &products, normalizer, &targets.change_log)?;
        Ok((
            change_log,
            derive::sum(&mut duck, mapping.as_ref(), &targets)?,
        ))
    })
    .await
}

/// The mart that another tool left for the base gets that date's tag, so that it can be rolled back
/// to.
fn tag_for_another_tools_mart(sources: &Sources, mart: &Table) -> Option<String> {
    let tag = batch_tag(sources.batch.base_date?);
    let is_of_the_base = sources.last_build.is_none() && !sources.batch.replaced;
    (is_of_the_base && mart.tagged(&tag).is_none()).then_some(tag)
}
