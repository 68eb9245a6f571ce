//! Runs the SQL files over a published batch and its base, and commits their results.

use std::collections::BTreeMap;

use seongbun_lake::record::{Derived, Published, batch_tag};
use seongbun_lake::tables::{CHANGE_LOG, CURRENT, FREQUENCY, INCI_BY_NAME, INCI_MAPPING, MART};
use seongbun_lake::{Change, DataFile, Duck, Files, Filter, Lake, Remove, Table};
use seongbun_proto::gold_builder::v1::BuildResponse;
use seongbun_runtime::{Channel, Context, Epoch, Result, Settings, Stamp, blocking};

use crate::reread::Rereader;

struct Inputs {
    silver: Files,
    base: Files,
    /// Another tool's statistics may have their keys in another order, and nulls.
    base_is_ours: bool,
    mapping: Option<Files>,
    /// None when the base was read with the batch's reference data, or no normalizer is set.
    rereader: Option<Rereader>,
}

pub async fn build(
    lake: &Lake,
    normalizer: Option<Channel>,
    epoch: Option<Epoch>,
    keep_mapping: bool,
) -> Result<BuildResponse> {
    let [current, mapping, mart] = lake.load_all([&CURRENT, &INCI_MAPPING, &MART]).await?;
    let Some((current, published)) =
        current.and_then(|table| table.note::<Published>().map(|note| (table, note)))
    else {
        return Ok(BuildResponse::default());
    };
    let last = mart.as_ref().and_then(Table::note::<Derived>);
    let mapping_state = mapping.as_ref().and_then(Table::state);
    let built = last.clone().filter(|last| {
        last.silver == published.snapshot && (keep_mapping || last.mapping == mapping_state)
    });
    if let Some(built) = built {
        return Ok(BuildResponse {
            had_work: false,
            batch_job: built.job,
            metrics: built.metrics,
        });
    }
    if epoch.is_none() {
        return Ok(BuildResponse {
            had_work: true,
            ..BuildResponse::default()
        });
    }

    let stamp = Stamp::after(
        last.as_ref().and_then(|last| Stamp::of_job(&last.job)),
        lake.env().clock.now(),
    );
    let date = published.date;
    let job = format!("iceberg_silver_to_gold_{stamp}");
    let mut note = Derived {
        date,
        job,
        silver: published.snapshot,
        mapping: mapping_state,
        metrics: BTreeMap::new(),
    };
    let base_note = published
        .base
        .and_then(|base| current.note_of::<Published>(base));
    let has_new_reference = base_note
        .as_ref()
        .is_none_or(|base| base.reference != published.reference);
    let rereader = |normalizer| Rereader {
        normalizer,
        reference_version: published.reference.clone(),
    };
    let inputs = Inputs {
        silver: current.scan().open().await?,
        base: current
            .scan_at(published.base)
            .open()
            .await
            .context("the batch's base")?,
        base_is_ours: base_note.is_some(),
        rereader: normalizer.filter(|_| has_new_reference).map(rereader),
        mapping: Files::of(mapping).await?,
    };
    let targets = futures::try_join!(
        lake.require(&CHANGE_LOG),
        lake.require(&FREQUENCY),
        lake.require(&MART)
    )?;
    // With a tag, the mart that another tool left can be rolled back to.
    let foreign = published
        .base_date
        .map(batch_tag)
        .filter(|tag| last.is_none() && !published.replaced && targets.2.tagged(tag).is_none());
    let foreign = foreign.map(|tag| (tag, targets.2.state()));

    let settings = lake.env().settings.clone();
    let names = note.clone();
    let ([changes, frequency, mart], metrics) =
        blocking(move || derive(&settings, &inputs, &names, &targets)).await?;
    note.metrics = metrics;
    // The mart goes last: its note is what says that Gold is built.
    let mart = Change::rows(&MART, Remove::All, mart)
        .noting(&note)?
        .tagged(batch_tag(date));
    let changes = vec![
        Change::rows(&CHANGE_LOG, Remove::Where(Filter::on(date)), changes).noting(&note)?,
        Change::rows(&FREQUENCY, Remove::Where(Filter::on(date)), frequency).noting(&note)?,
        foreign
            .into_iter()
            .fold(mart, |mart, (tag, snapshot)| mart.tag(tag, snapshot)),
    ];
    lake.commit(epoch, changes).await?;
    Ok(BuildResponse {
        had_work: true,
        batch_job: note.job,
        metrics: note.metrics,
    })
}

type Results = ([Vec<DataFile>; 3], BTreeMap<String, f64>);

fn derive(
    settings: &Settings,
    inputs: &Inputs,
    note: &Derived,
    targets: &(Table, Table, Table),
) -> Result<Results> {
    let mut duck = Duck::open(settings)?;
    duck.view("silver", &CURRENT, Some(&inputs.silver))?;
    duck.view("base", &CURRENT, Some(&inputs.base))?;
    duck.view("whole_mapping", &INCI_MAPPING, inputs.mapping.as_ref())?;
    // Each join hashes its right side, which the SQL keeps narrow. Left to choose, DuckDB copies Silver's lists there.
    duck.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'; SET preserve_insertion_order = false")?;
    duck.set("base_is_ours", inputs.base_is_ours)?;
    duck.set("batch_job", &note.job)?;
    duck.set("batch_micros", note.date.micros())?;
    duck.set("silver_snapshot", note.silver)?;
    duck.execute(include_str!("sql/plain_stats.sql"))?;
    duck.execute(include_str!("sql/prepare.sql"))?;
    if let Some(rereader) = &inputs.rereader {
        rereader.correct_causes(&duck)?;
    }
    duck.execute(&format!("CREATE TABLE inci AS {INCI_BY_NAME}"))?;

    let files = [
        duck.write(include_str!("sql/change_log.sql"), &targets.0)
            .context("the change log")?,
        duck.write(include_str!("sql/frequency.sql"), &targets.1)
            .context("the frequency table")?,
        duck.write(include_str!("sql/mart.sql"), &targets.2)
            .context("the mart")?,
    ];
    Ok((
        files,
        duck.rows(include_str!("sql/metrics.sql"))?
            .pop()
            .unwrap_or_default(),
    ))
}
