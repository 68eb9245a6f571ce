//! What a service is given: settings, the clock, and the way to make a write.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::{Instrument, Span};

use crate::{Metrics, Result, Settings};

#[derive(Clone)]
pub struct Env {
    pub settings: Arc<Settings>,
    pub clock: Clock,
    pub metrics: Arc<Metrics>,
    /// Cancelled when the process is asked to stop.
    pub shutdown: CancellationToken,
    pub interceptor: Option<Arc<dyn Interceptor>>,
    tasks: TaskTracker,
}

/// The system's time, which a test can move forward.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    ahead_ms: Arc<AtomicI64>,
    skew: TimeDelta,
}

impl Clock {
    pub fn now(&self) -> DateTime<Utc> {
        Utc::now() + self.skew + TimeDelta::milliseconds(self.ahead_ms.load(Ordering::Relaxed))
    }

    /// Another machine's clock. It moves with this one, and differs from it by `skew`.
    pub fn skewed(&self, skew: TimeDelta) -> Self {
        Self {
            skew,
            ..self.clone()
        }
    }

    pub fn advance(&self, by: TimeDelta) {
        self.ahead_ms
            .fetch_add(by.num_milliseconds(), Ordering::Relaxed);
    }
}

/// Where a write goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Storage,
    Catalog,
    Ledger,
    Graph,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
}

/// Sees every durable write, and may fail or hold it. This is how tests crash a batch anywhere.
#[async_trait::async_trait]
pub trait Interceptor: Send + Sync {
    async fn intercept(&self, target: Target, what: &str, moment: Moment) -> Result<()>;
}

impl Env {
    pub fn new(settings: Settings) -> Self {
        // Fails only when a provider is installed already.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        Self {
            settings: Arc::new(settings),
            clock: Clock::default(),
            metrics: Arc::default(),
            shutdown: CancellationToken::new(),
            interceptor: None,
            tasks: TaskTracker::new(),
        }
    }

    /// Makes a durable write. After an error, it may or may not have landed.
    pub async fn write<T>(
        &self,
        target: Target,
        what: &str,
        write: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let Some(interceptor) = &self.interceptor else {
            return write.await;
        };
        interceptor.intercept(target, what, Moment::Before).await?;
        let written = write.await?;
        interceptor.intercept(target, what, Moment::After).await?;
        Ok(written)
    }

    /// Starts work that goes on when its caller goes away, and that shutdown waits for.
    pub fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        self.tasks.spawn(work.in_current_span())
    }

    /// Runs a handler's work to its end, even if the caller disconnects or its deadline passes.
    pub async fn detached<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> crate::Rpc<T> {
        Ok(tonic::Response::new(
            self.spawn(work).await.map_err(crate::Error::from)??,
        ))
    }

    /// Stops background work, and waits for the work that must finish.
    pub async fn stop(&self) {
        self.shutdown.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

/// The async runtime of a binary.
pub fn runtime() -> Result<Runtime> {
    // Idle blocking threads take turns, and each holds freed memory.
    // Kept for 10 s, they nearly double a batch's peak.
    Ok(Builder::new_multi_thread()
        .enable_all()
        .thread_keep_alive(Duration::from_millis(8))
        .build()?)
}

/// Runs CPU work, or a library that blocks, off the async threads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, result) = oneshot::channel();
    spawn_blocking(Box::new(move || drop(sender.send(work())))).await?;
    result.await?
}

/// With no type parameter, so that tokio's task is compiled once and not for each caller.
fn spawn_blocking(work: Box<dyn FnOnce() + Send>) -> JoinHandle<()> {
    let span = Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(work))
}
