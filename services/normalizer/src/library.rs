//! The versions of the reference data that are in memory: the newest, and those that batches pinned.

use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::ArcSwapOption;
use seongbun_lake::Lake;
use seongbun_proto::normalizer::v1::Reference;
use seongbun_reference::{ANNEXES, matcher_version};
use seongbun_runtime::{Context, Kind, ReferenceVersion, Result, blocking};
use tokio::sync::{Notify, OnceCell};
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::content::{Content, Sources};
use crate::engine::Engine;

/// The folder of pinned versions in staging.
pub const STAGING: &str = "reference";

/// The name in gRPC health that is NOT_SERVING while the newest tables do not load.
const HEALTH: &str = "seongbun.reference";

type Snapshots = Vec<Option<i64>>;

pub struct Library {
    pub lake: Lake,
    /// Answers requests that name no version. A reload swaps it whole.
    serving: ArcSwapOption<Version>,
    /// What the tables held when they were last read, and their snapshots then.
    newest: tokio::sync::Mutex<Option<(Snapshots, Arc<Version>)>>,
    /// One batch runs at a time, so one pinned version is kept.
    pinned: Mutex<Option<Arc<Version>>>,
    /// Tells the watcher that this process has written a table.
    pub changed: Notify,
}

pub struct Version {
    pub reference: Reference,
    pub content: Arc<Content>,
    /// A failure is kept too, so that broken tables are compiled once.
    engine: OnceCell<Result<Arc<Engine>>>,
}

impl Version {
    pub fn new(content: Content) -> Result<Arc<Self>> {
        let reference = Reference {
            version: content.version()?.to_string(),
            starter_only: false,
            annexes_loaded: ANNEXES.map(str::to_owned).into(),
            matcher_version: matcher_version().to_owned(),
            built_in_list: content.built_in_list,
        };
        Ok(Arc::new(Self {
            reference,
            content: Arc::new(content),
            engine: OnceCell::new(),
        }))
    }

    pub async fn engine(&self) -> Result<Arc<Engine>> {
        let content = &self.content;
        let reference = &self.reference;
        let compile = || {
            let content = content.clone();
            let reference = reference.clone();
            blocking(move || Engine::new(&content, reference).map(Arc::new))
        };
        self.engine.get_or_init(compile).await.clone()
    }
}

impl Library {
    pub fn new(lake: &Lake) -> Self {
        let (serving, newest, pinned, changed) = Default::default();
        Self {
            lake: lake.clone(),
            serving,
            newest,
            pinned,
            changed,
        }
    }

    /// What the tables hold now. They are read again only when one has a new snapshot.
    pub async fn newest(&self) -> Result<Arc<Version>> {
        let mut newest = self.newest.lock().await;
        let sources = Sources::load(&self.lake).await?;
        if let Some((_, version)) = newest
            .as_ref()
            .filter(|(snapshots, _)| *snapshots == sources.snapshots())
        {
            return Ok(version.clone());
        }
        let content = sources.read().await?;
        let read = blocking(move || Version::new(content)).await?;
        let version = self.in_memory(&read.reference.version).unwrap_or(read);
        *newest = Some((sources.snapshots(), version.clone()));
        Ok(version)
    }

    /// Stages the newest version, so that any replica can load it, and compiles it.
    pub async fn pin(&self) -> Result<Arc<Version>> {
        let version = self.newest().await?;
        *self.pinned.lock().unwrap_or_else(PoisonError::into_inner) = Some(version.clone());
        let stage = async {
            // Written even when it is there, which restarts its grace period in maintenance.
            let location = self.staged(&version.reference.version)?;
            let content = version.content.clone();
            self.lake
                .store()
                .put(
                    &location,
                    blocking(move || Ok(serde_json::to_vec(&content)?)).await?,
                )
                .await
        };
        let ((), engine) = futures::try_join!(stage, version.engine())?;
        // Every batch has a typo. The speller is built while the batch gets ready.
        tokio::task::spawn_blocking(move || engine.warm_up_matcher());
        Ok(version)
    }

    /// The version of this name. An empty name is the one that is being served.
    pub async fn version(&self, name: &str) -> Result<Arc<Version>> {
        if name.is_empty() {
            return match self.serving.load_full() {
                Some(version) => Ok(version),
                None => self.newest().await,
            };
        }
        if let Some(version) = self.in_memory(name) {
            return Ok(version);
        }
        // Under the lock, so that many requests for one version load it once.
        let newest = self.newest.lock().await;
        let known = newest
            .as_ref()
            .map(|(_, version)| version.clone())
            .filter(|known| known.reference.version == name);
        let version = match self.in_memory(name).or(known) {
            Some(version) => version,
            None => {
                let json = self.lake.store().find(&self.staged(name)?).await?;
                let json = json.ok_or_else(|| {
                    Kind::NotFound.error(format!("no batch has pinned the version {name}"))
                })?;
                let staged = blocking(move || Version::new(serde_json::from_slice(&json)?))
                    .await
                    .context(name)?;
                if staged.reference.version != name {
                    return Err(Kind::Refused.error(format!(
                        "the version {name} was pinned by another release, and this one has the matcher {}: \
                         run one release on every replica, and pin again",
                        matcher_version()
                    )));
                }
                staged
            }
        };
        *self.pinned.lock().unwrap_or_else(PoisonError::into_inner) = Some(version.clone());
        Ok(version)
    }

    pub async fn engine(&self, version: &str) -> Result<Arc<Engine>> {
        self.version(version).await?.engine().await
    }

    fn in_memory(&self, name: &str) -> Option<Arc<Version>> {
        let pinned = self
            .pinned
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        self.serving
            .load_full()
            .into_iter()
            .chain(pinned)
            .find(|version| version.reference.version == name)
    }

    fn staged(&self, version: &str) -> Result<String> {
        self.lake.staged(&format!(
            "{STAGING}/{}.json",
            ReferenceVersion::parse(version)?
        ))
    }

    /// Serves each new version once it is compiled. Until then, or if it is broken, the old one serves.
    pub async fn watch(self: Arc<Self>, health: HealthReporter) {
        let env = self.lake.env();
        let mut failure = None;
        loop {
            let outcome = self.reload().await;
            let status = if outcome.is_ok() {
                ServingStatus::Serving
            } else {
                ServingStatus::NotServing
            };
            let new_failure = outcome.as_ref().err().map(|error| error.message.clone());
            if matches!(outcome, Ok(true)) || new_failure != failure {
                env.metrics.reload(outcome.is_ok());
                health.set_service_status(HEALTH, status).await;
                new_failure
                    .iter()
                    .for_each(|error| tracing::error!(error, "the reference tables do not load"));
            }
            failure = new_failure;
            let _ =
                tokio::time::timeout(env.settings.reload_interval, self.changed.notified()).await;
        }
    }

    /// Whether there was a new version.
    async fn reload(&self) -> Result<bool> {
        let version = self.newest().await?;
        if self
            .serving
            .load()
            .as_ref()
            .is_some_and(|serving| Arc::ptr_eq(serving, &version))
        {
            return Ok(false);
        }
        let engine = version.engine().await?;
        blocking(move || {
            engine.warm_up();
            Ok(())
        })
        .await?;
        tracing::info!(
            version = version.reference.version,
            "serving new reference data"
        );
        let old = self.serving.swap(Some(version));
        // Freeing 22,000 entries would hold up the requests on this thread.
        tokio::task::spawn_blocking(move || drop(old));
        Ok(true)
    }
}
