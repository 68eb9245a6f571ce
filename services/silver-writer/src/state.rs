//! What the three Silver tables hold, and the claim that makes them agree.

use seongbun_lake::record::{Published, batch_tag, tag_date};
use seongbun_lake::tables::{CATEGORY_MASTER, CURRENT, Category, ERROR, HISTORY};
use seongbun_lake::{Change, Lake, Remove, Table};
use seongbun_proto::silver_writer::v1::{Batch, State};
use seongbun_runtime::{Epoch, Fingerprint, Kind, Result, Stamp};

/// The property of current that names the target of an unfinished rollback.
pub const ROLLING_BACK: &str = "seongbun.rolling-back-to";
/// The property of current that has the stamp of its CSV files. It only grows.
pub const EXPORT_STAMP: &str = "seongbun.export-stamp";

/// Raise it with each change of code, here or in `libs/product`, that changes Silver's rows.
const RULES_REVISION: u32 = 2;

pub struct Silver {
    pub current: Table,
    pub history: Table,
    pub error: Table,
}

impl Silver {
    /// `None` until all three exist.
    pub async fn load(lake: &Lake) -> Result<Option<Self>> {
        Ok(match lake.load_all([&CURRENT, &HISTORY, &ERROR]).await? {
            [Some(current), Some(history), Some(error)] => Some(Self {
                current,
                history,
                error,
            }),
            _ => None,
        })
    }

    pub async fn require(lake: &Lake) -> Result<Self> {
        Self::load(lake).await?.ok_or_else(|| {
            Kind::NotFound.error("the Silver tables do not exist: run a batch first")
        })
    }

    pub fn export_stamp(&self) -> Option<Stamp> {
        Stamp::parse(self.current.property(EXPORT_STAMP)?)
    }

    /// The note of a head whose batch never reached current, as after a crash on Glue or REST.
    fn stray(&self, table: &Table) -> Option<Published> {
        table
            .note_of::<Published>(table.head()?)
            .filter(|note| !self.current.has_snapshot(note.snapshot))
    }

    /// Takes a stray head off its table, and gives its tag back to the batch that current has.
    fn undo(&self, table: &Table) -> Option<Change> {
        let tag = batch_tag(self.stray(table)?.date);
        let change = match table.metadata().current_snapshot()?.parent_snapshot_id() {
            Some(parent) => Change::to(table.def).restore(parent),
            None => Change::rows(table.def, Remove::All, Vec::new()),
        };
        let mut snapshots = table
            .metadata()
            .snapshots()
            .map(|snapshot| snapshot.snapshot_id());
        let published = snapshots.find(|id| {
            table
                .note_of::<Published>(*id)
                .is_some_and(|note| Some(note.snapshot) == self.current.tagged(&tag))
        });
        let restored = published.filter(|_| table.tagged(&tag).is_some());
        Some(change.tag(tag, restored))
    }
}

pub async fn state(lake: &Lake) -> Result<State> {
    let silver = Silver::load(lake).await?;
    let env = lake.env();
    let stamp = Stamp::after(
        silver.as_ref().and_then(Silver::export_stamp),
        env.clock.now(),
    );
    let rules_version = Fingerprint::new("silver rules", RULES_REVISION)
        .with("recover_bundles", env.settings.recover_bundles.to_string())
        .with(
            "categories",
            include_str!("../../../data/rules/categories.toml"),
        )
        .with(
            "listing_words",
            include_str!("../../../data/rules/listing_words.toml"),
        )
        .finish();
    let state = State {
        rules_version,
        next_job: format!("bronze_to_silver_{stamp}"),
        ..State::default()
    };
    let Some(silver) = silver else {
        return Ok(state);
    };
    let current = &silver.current;
    let tagged: Vec<_> = current
        .refs()?
        .into_keys()
        .filter_map(|tag| tag_date(&tag).filter(|date| batch_tag(*date) == tag))
        .collect();
    let notes = tagged
        .iter()
        .filter_map(|date| current.note_of::<Published>(current.tagged(&batch_tag(*date))?));
    let staged = |note: Published| {
        [
            format!("decisions/{}.json", note.decision),
            format!("reference/{}.json", note.reference),
        ]
    };
    Ok(State {
        published: current.note().map(batch),
        newest_date: current
            .batch_date()
            .await?
            .map(|date| date.to_string())
            .unwrap_or_default(),
        staged_in_use: notes.flat_map(staged).collect(),
        tagged_dates: tagged.iter().map(ToString::to_string).collect(),
        rolling_back_to: current.property(ROLLING_BACK).unwrap_or_default().into(),
        half_published: silver
            .stray(&silver.history)
            .or(silver.stray(&silver.error))
            .is_some(),
        ..state
    })
}

pub fn batch(note: Published) -> Batch {
    Batch {
        batch_date: note.date.to_string(),
        batch_job: note.job,
        fingerprint: note.fingerprint,
        reference_version: note.reference,
        decision_id: note.decision,
        metrics: note.metrics,
        replaced: note.replaced,
    }
}

/// The stamps come first: once current has one, a half-done publication can never be completed.
pub async fn claim(lake: &Lake, epoch: Epoch) -> Result<()> {
    lake.claim(&[&CURRENT, &HISTORY, &ERROR, &CATEGORY_MASTER], epoch)
        .await?;
    let (silver, master) =
        futures::try_join!(Silver::require(lake), lake.require(&CATEGORY_MASTER))?;
    let mut changes: Vec<_> = [&silver.error, &silver.history]
        .into_iter()
        .filter_map(|table| silver.undo(table))
        .collect();
    if master.head().is_none() {
        let rows = seongbun_product::crawled_pairs().map(|pair| Category {
            category_id: pair.id(),
            main_category: Some(pair.main.clone()),
            sub_category: Some(pair.sub.clone()),
        });
        changes.push(Change::rows(
            &CATEGORY_MASTER,
            Remove::All,
            master.write_rows(rows.collect()).await?,
        ));
    }
    lake.commit(Some(epoch), changes).await
}
