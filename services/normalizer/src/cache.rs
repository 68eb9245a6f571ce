//! The versions of the reference data that are in memory:
//! the newest, and those that batches pinned.

use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::ArcSwapOption;
use seongbun_answers::Responder;
use seongbun_lake::Lake;
use seongbun_proto::normalizer::v1::Reference;
use seongbun_reference::matcher_version;
use seongbun_runtime::{Context, Kind, ReferenceVersion, Result, blocking};
use tokio::sync::{Notify, OnceCell};
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::content::{Content, Sources};
use crate::kept;

/// The folder of pinned versions in staging.
pub const STAGING: &str = "reference";

/// The name in gRPC health that is NOT_SERVING while the newest tables do not load.
const HEALTH: &str = "seongbun.reference";

/// One batch runs at a time, and a caller may compare its version with an earlier one.
const PINNED_KEPT: usize = 2;

type Snapshots = Vec<Option<i64>>;

pub struct ReferenceCache {
    pub lake: Lake,
    /// Answers requests that name no version. A reload swaps it whole.
    serving: ArcSwapOption<Version>,
    /// What the tables held when they were last read, and their snapshots then.
    newest: tokio::sync::Mutex<Option<(Snapshots, Arc<Version>)>>,
    /// The last loaded first.
    pinned: Mutex<Vec<Pinned>>,
    /// Tells the watcher that this process has written a table.
    pub changed: Notify,
}

#[derive(Clone)]
struct Pinned {
    /// What the batch calls it. For one that another release pinned, its own version differs.
    name: String,
    version: Arc<Version>,
}

pub struct Version {
    pub reference: Reference,
    pub content: Arc<Content>,
    /// A failure is kept too, so that broken tables are compiled once.
    responder: OnceCell<Result<Arc<Responder>>>,
}

impl Version {
    pub fn new(content: Content) -> Result<Arc<Self>> {
        Ok(Self::named(content.version()?.to_string(), content))
    }

    /// A version that was staged under this name.
    ///
    /// It is not hashed again, since a later release may encode the same content otherwise. But
    /// another matcher gives other answers, so with ours it gets a name of its own.
    fn staged(name: String, mut content: Content) -> Result<Arc<Self>> {
        if content.matcher_version == matcher_version() {
            return Ok(Self::named(name, content));
        }
        content.matcher_version = matcher_version().to_owned();
        Self::new(content)
    }

    fn named(version: String, content: Content) -> Arc<Self> {
        let reference = seongbun_answers::reference(version, content.built_in_list);
        Arc::new(Self {
            reference,
            content: Arc::new(content),
            responder: OnceCell::new(),
        })
    }

    pub async fn responder(&self) -> Result<Arc<Responder>> {
        let content = &self.content;
        let reference = &self.reference;
        let compile = || {
            let content = content.clone();
            let reference = reference.clone();
            blocking(move || {
                content
                    .dictionaries
                    .listing_rules()
                    .map_err(|error| Kind::Refused.error(error))?;
                kept::or_compile(&reference.version, || {
                    Responder::new(content.sources()?, reference.clone())
                        .or_kind(Kind::Refused, "the reference tables")
                })
            })
        };
        self.responder.get_or_init(compile).await.clone()
    }
}

impl ReferenceCache {
    pub fn new(lake: &Lake) -> Self {
        Self {
            lake: lake.clone(),
            serving: ArcSwapOption::empty(),
            newest: tokio::sync::Mutex::default(),
            pinned: Mutex::default(),
            changed: Notify::new(),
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
        self.keep_pinned(&version.reference.version, &version);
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
        let ((), responder) = futures::try_join!(stage, version.responder())?;
        // Every batch has a typo. The speller is built while the batch gets ready.
        tokio::task::spawn_blocking(move || responder.warm_up_matcher());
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
        // Under the lock, so that many requests load one version once, and many one at a time.
        let newest = self.newest.lock().await;
        let known = newest
            .as_ref()
            .map(|(_, version)| version.clone())
            .filter(|known| known.reference.version == name);
        let version = match self.in_memory(name).or(known) {
            Some(version) => version,
            None => self.load_staged(name).await?,
        };
        self.keep_pinned(name, &version);
        // Whoever needs the matcher reports why it cannot be built.
        let _ = version.responder().await;
        Ok(version)
    }

    pub async fn responder(&self, version: &str) -> Result<Arc<Responder>> {
        self.version(version).await?.responder().await
    }

    /// What a batch pinned, until maintenance removes it.
    pub async fn staged_content(&self, name: &str) -> Result<Option<Content>> {
        let Some(json) = self.lake.store().find(&self.staged(name)?).await? else {
            return Ok(None);
        };
        blocking(move || Ok(Some(serde_json::from_slice(&json)?)))
            .await
            .context(name)
    }

    async fn load_staged(&self, name: &str) -> Result<Arc<Version>> {
        let Some(content) = self.staged_content(name).await? else {
            return Err(Kind::NotFound.error(format!("no batch has pinned the version {name}")));
        };
        let name = name.to_owned();
        blocking(move || Version::staged(name, content)).await
    }

    fn keep_pinned(&self, name: &str, version: &Arc<Version>) {
        let pinned = Pinned {
            name: name.to_owned(),
            version: version.clone(),
        };
        let mut kept = self.pinned.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|other| other.name != name);
        kept.insert(0, pinned);
        kept.truncate(PINNED_KEPT);
    }

    fn in_memory(&self, name: &str) -> Option<Arc<Version>> {
        let serving = self
            .serving
            .load_full()
            .filter(|version| version.reference.version == name);
        let kept = self.pinned.lock().unwrap_or_else(PoisonError::into_inner);
        let pinned = kept.iter().find(|pinned| pinned.name == name);
        serving.or(pinned.map(|pinned| pinned.version.clone()))
    }

    fn staged(&self, version: &str) -> Result<String> {
        self.lake.staged(&format!(
            "{STAGING}/{}.json",
            ReferenceVersion::parse(version)?
        ))
    }

    /// Serves each new version once it is compiled.
    /// Until then, or if it is broken, the old one serves.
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
                if let Some(error) = &new_failure {
                    tracing::error!(error, "the reference tables do not load");
                }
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
        let responder = version.responder().await?;
        blocking(move || {
            responder.warm_up();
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
