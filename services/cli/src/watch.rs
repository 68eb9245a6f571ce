//! `seongbun feeds watch`: loads each file of a folder once it is complete.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use seongbun_feed::Pattern;
use seongbun_lake::Object;
use seongbun_proto::coordinator::v1::CheckFeedRequest;
use seongbun_runtime::{Context, Kind, Result, blocking};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

use crate::app::App;
use crate::{feed_file, output};

/// How long a file must stand still. A writer may close it and open it again to append.
const QUIET: Duration = Duration::from_secs(1);
const POLL_S3: Duration = Duration::from_secs(1);
/// A network's file system sends no events.
const POLL_FOLDER: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(5);
const CHECK_EVERY: Duration = Duration::from_secs(60);
/// Events come with every write of a copy, and each would cost a listing.
const GATHER: Duration = Duration::from_millis(50);

/// One version of a file.
struct Seen {
    file: Object,
    noticed: Instant,
    /// When to try it. `None` once it has its verdict.
    due: Option<Instant>,
}

/// What the file system has told of a folder.
#[derive(Default)]
struct Events {
    changed: Notify,
    /// Files that were written to and not closed since, by any process on this machine.
    open: Mutex<HashSet<PathBuf>>,
}

struct Watch<'a> {
    app: &'a App,
    feed: &'a str,
    pattern: Pattern,
    folder: String,
    events: Arc<Events>,
    /// `None` on S3, where a file appears only when it is whole.
    watcher: Option<RecommendedWatcher>,
    files: HashMap<String, Seen>,
    /// Batches that were loaded before this began. Their files are checked again, after all others.
    loaded: HashSet<String>,
}

pub async fn watch(app: &App, feed: &str, folder: &str) -> Result<()> {
    let check = async || {
        Result::<_>::Ok(
            app.host
                .feeds()?
                .check_feed(CheckFeedRequest { feed: feed.into() })
                .await?
                .into_inner(),
        )
    };
    let state = check().await?;
    let events = Arc::new(Events::default());
    let (folder, watcher) = if folder.starts_with("s3://") || folder.starts_with("s3a://") {
        (folder.trim_end_matches('/').to_owned(), None)
    } else {
        let path = std::fs::canonicalize(folder.trim_start_matches("file://"))
            .or_kind(Kind::Invalid, folder)?;
        (path.display().to_string(), Some(events.listen(&path)?))
    };
    let pattern = state.file_pattern.try_into();
    let loaded = state.days.into_iter().flat_map(|day| day.loaded).collect();
    let pattern: Pattern = pattern.map_err(|fault| Kind::Internal.error(fault))?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut watch = Watch {
        app,
        feed,
        pattern,
        folder,
        events,
        watcher,
        files: HashMap::new(),
        loaded,
    };
    watch.list().await?;
    eprintln!("Watching {} for {}", watch.folder, watch.pattern.text);
    let keep_checking = async {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            for error in check().await.err().iter() {
                output::warn(format!("the metrics are behind: {error}"));
            }
        }
    };
    tokio::select! {
        () = watch.run() => {}
        () = keep_checking => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    Ok(())
}

impl Events {
    fn listen(self: &Arc<Self>, folder: &Path) -> Result<RecommendedWatcher> {
        let events = self.clone();
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                let mut open = events.open.lock().unwrap_or_else(PoisonError::into_inner);
                match event
                    .ok()
                    .filter(|event| !event.need_rescan())
                    .map(|event| (event.kind, event.paths))
                {
                    // Only Linux says when a file is closed.
                    Some((EventKind::Modify(ModifyKind::Data(_)), paths))
                        if cfg!(target_os = "linux") =>
                    {
                        open.extend(paths)
                    }
                    Some((
                        EventKind::Access(AccessKind::Close(AccessMode::Write))
                        | EventKind::Remove(_)
                        | EventKind::Modify(ModifyKind::Name(_)),
                        paths,
                    )) => open.retain(|path| !paths.contains(path)),
                    Some((EventKind::Access(_), _)) => return,
                    Some(_) => {}
                    None => open.clear(),
                }
                events.changed.notify_one();
            })?;
        watcher
            .watch(folder, RecursiveMode::Recursive)
            .context(folder.display())?;
        Ok(watcher)
    }
}

impl Watch<'_> {
    async fn run(&mut self) {
        loop {
            if let Err(error) = self.step().await {
                output::warn(format!("{error}. Trying again"));
                tokio::time::sleep(RETRY).await;
            }
        }
    }

    /// Takes one file, or waits until there may be one.
    async fn step(&mut self) -> Result<()> {
        self.list().await?;
        let now = Instant::now();
        let is_new = |key: &str| {
            self.pattern
                .period_of(name(key))
                .is_some_and(|period| !self.loaded.contains(&period.to_string()))
        };
        let ready = self
            .files
            .iter()
            .filter(|(_, seen)| seen.due.is_some_and(|due| due <= now));
        if let Some(key) = ready
            .max_by_key(|(key, seen)| (seen.noticed, is_new(key), *key))
            .map(|(key, _)| key.clone())
        {
            let due = self.take(&key).await.map(|wait| Instant::now() + wait);
            self.files.entry(key).and_modify(|seen| seen.due = due);
            return Ok(());
        }
        let poll = now
            + if self.watcher.is_some() {
                POLL_FOLDER
            } else {
                POLL_S3
            };
        let wake = self
            .files
            .values()
            .filter_map(|seen| seen.due)
            .fold(poll, Instant::min);
        if tokio::time::timeout_at(wake.into(), self.events.changed.notified())
            .await
            .is_ok()
        {
            tokio::time::sleep(GATHER).await;
        }
        Ok(())
    }

    async fn list(&mut self) -> Result<()> {
        let listed = self.app.host.lake.store().list(&self.folder).await?;
        let noticed = Instant::now();
        let due = Some(if self.watcher.is_some() {
            noticed + QUIET
        } else {
            noticed
        });
        let mut before = std::mem::take(&mut self.files);
        // An empty file is one that its writer has only just made.
        for file in listed
            .into_iter()
            .filter(|file| file.size > 0 && self.pattern.period_of(name(&file.key)).is_some())
        {
            let same = before
                .remove(&file.key)
                .filter(|seen| (seen.file.size, seen.file.modified) == (file.size, file.modified));
            self.files.insert(
                file.key.clone(),
                same.unwrap_or(Seen { file, noticed, due }),
            );
        }
        Ok(())
    }

    /// Gives how long to wait before trying it again, if that could help.
    async fn take(&self, key: &str) -> Option<Duration> {
        let ingest = async {
            let local = self
                .app
                .host
                .lake
                .store()
                .local(&format!("{}/{key}", self.folder))
                .await?;
            let path = local.path.clone();
            let open = self
                .events
                .open
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .contains(&local.path);
            if self.watcher.is_some() && (open || blocking(move || Ok(has_writer(&path))).await?) {
                return Ok(Some(QUIET / 4));
            }
            feed_file::ingest(self.app, self.feed, name(key), &local.path, false)
                .await
                .map(|()| None)
        };
        ingest.await.unwrap_or_else(|error| {
            output::error(&error);
            (!matches!(error.kind, Kind::Invalid | Kind::Refused | Kind::TooLarge)).then_some(RETRY)
        })
    }
}

fn name(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}

/// Finds a writer that began before the watch did, among the processes that this user may see.
fn has_writer(file: &Path) -> bool {
    let entries = |folder: PathBuf| {
        std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    // The mode of such a link is the mode in which the file was opened.
    let writes = |link: &PathBuf| {
        link.symlink_metadata()
            .is_ok_and(|link| !link.permissions().readonly())
    };
    let mut links = entries("/proc".into()).flat_map(|process| entries(process.join("fd")));
    links.any(|link| link.read_link().is_ok_and(|target| target == file) && writes(&link))
}
