//! Files in a folder or on S3, by location: an absolute path, or a `file:` or `s3:` URL.

use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use object_store::aws::AmazonS3;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use seongbun_runtime::{Context, Env, Kind, Result, Target, count};
use tempfile::{TempDir, TempPath};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::OnceCell;

use super::aws::Aws;

const BYTES_KEPT: u64 = 16 << 20;
/// S3 takes a file in at most this many pieces.
const MOST_PIECES: u64 = 10_000;
const SMALLEST_PIECE_BYTES: u64 = 10 << 20;

#[derive(Clone)]
pub struct Store {
    pub(crate) env: Env,
    folder: Arc<LocalFileSystem>,
    aws: Arc<OnceCell<Aws>>,
    buckets: Arc<Mutex<HashMap<String, Arc<AmazonS3>>>>,
    /// Small files that never change, by canonical location.
    pub(super) kept: Cache<String, Bytes>,
}

/// A file on this machine. If it is a copy of a remote one, it goes when this does.
#[derive(Clone)]
pub struct Local {
    pub path: PathBuf,
    _copy: Option<Arc<TempPath>>,
}

impl Local {
    /// An empty file under `TMPDIR`, open for writing.
    pub fn temporary() -> Result<(std::fs::File, Self)> {
        let file = tempfile::Builder::new().prefix("seongbun-").tempfile();
        let (file, path) = file.context("making a scratch file")?.into_parts();
        let local = Self {
            path: path.to_path_buf(),
            _copy: Some(Arc::new(path)),
        };
        Ok((file, local))
    }
}

impl Store {
    pub fn new(env: &Env) -> Self {
        Self {
            env: env.clone(),
            folder: Arc::new(LocalFileSystem::new().with_fsync(true)),
            aws: Arc::default(),
            buckets: Arc::default(),
            kept: Cache::builder()
                .eviction_policy(EvictionPolicy::lru())
                .weigher(|_, content: &Bytes| count(content.len()))
                .max_capacity(BYTES_KEPT)
                .build(),
        }
    }

    /// One spelling for each file, so that locations can be compared.
    pub fn canonical(location: &str) -> String {
        match location.split_once("://") {
            Some(("s3" | "s3a" | "s3n", rest)) => format!("s3://{rest}"),
            _ => format!(
                "/{}",
                location.trim_start_matches("file:").trim_start_matches('/')
            ),
        }
    }

    pub(crate) async fn resolve(&self, location: &str) -> Result<(Arc<dyn ObjectStore>, Path)> {
        let canonical = Self::canonical(location);
        if let Some(rest) = canonical.strip_prefix("s3://") {
            let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
            return Ok((self.bucket(bucket).await?, Path::parse(key)?));
        }
        if canonical.contains("://") {
            return Err(Kind::Invalid.error(format!("{location} is neither in a folder nor on S3")));
        }
        Ok((self.folder.clone(), Path::parse(canonical)?))
    }

    pub(crate) async fn aws(&self) -> &Aws {
        self.aws
            .get_or_init(|| Box::pin(Aws::new(&self.env.settings)))
            .await
    }

    async fn bucket(&self, name: &str) -> Result<Arc<AmazonS3>> {
        let aws = self.aws().await;
        let mut buckets = self.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bucket) = buckets.get(name) {
            return Ok(bucket.clone());
        }
        let bucket = Arc::new(aws.bucket(name, &self.env.settings)?);
        buckets.insert(name.to_owned(), bucket.clone());
        Ok(bucket)
    }

    /// What follows a folder in a location. `None` if the location is not inside it.
    pub(crate) fn key_within(folder: &str, location: &str) -> Option<String> {
        let folder = format!("{}/", Self::canonical(folder).trim_end_matches('/'));
        Some(Self::canonical(location).strip_prefix(&folder)?.to_owned())
    }

    /// Whether each request for it waits for the network.
    pub fn is_remote(location: &str) -> bool {
        Self::path_of(location).is_none()
    }

    /// `None` for a location on S3.
    pub(crate) fn path_of(location: &str) -> Option<PathBuf> {
        let canonical = Self::canonical(location);
        (!canonical.contains("://")).then(|| canonical.into())
    }

    /// `None` when there is no such file.
    pub async fn find(&self, location: &str) -> Result<Option<Bytes>> {
        let (store, path) = self.resolve(location).await?;
        found(
            async { store.get(&path).await?.bytes().await }.await,
            location,
        )
    }

    /// [`Self::find`], which refuses a larger file as [`Kind::TooLarge`] without reading it.
    pub async fn find_up_to(&self, location: &str, most_bytes: u64) -> Result<Option<Bytes>> {
        let (store, path) = self.resolve(location).await?;
        let Some(file) = found(store.get(&path).await, location)? else {
            return Ok(None);
        };
        if file.meta.size > most_bytes {
            return Err(Kind::TooLarge.error(format!("{location} is over {most_bytes} bytes")));
        }
        found(file.bytes().await, location)
    }

    pub async fn get(&self, location: &str) -> Result<Bytes> {
        self.find(location).await?.ok_or_else(|| missing(location))
    }

    /// `None` when there is no such file.
    pub async fn size(&self, location: &str) -> Result<Option<u64>> {
        let (store, path) = self.resolve(location).await?;
        Ok(found(store.head(&path).await, location)?.map(|meta| meta.size))
    }

    /// Readers see the whole file or none of it.
    pub async fn put(&self, location: &str, content: impl Into<Bytes>) -> Result<()> {
        let (store, path) = self.resolve(location).await?;
        let put = async {
            store
                .put(&path, content.into().into())
                .await
                .or_kind(Kind::Unavailable, location)
        };
        self.env
            .write(Target::Storage, location, put)
            .await
            .map(drop)
    }

    /// Like [`Self::put`], for content of up to 97 GiB. If the stream fails, there is no file.
    pub async fn put_chunks(
        &self,
        location: &str,
        chunks: impl Stream<Item = Result<Vec<u8>>>,
    ) -> Result<()> {
        self.put_large(location, 0, chunks).await
    }

    /// The same, in pieces that are large enough for this much content.
    pub async fn put_large(
        &self,
        location: &str,
        most_bytes: u64,
        chunks: impl Stream<Item = Result<Vec<u8>>>,
    ) -> Result<()> {
        let (store, path) = self.resolve(location).await?;
        let put = async {
            let mut chunks = pin!(chunks);
            let piece = usize::try_from(piece_bytes(most_bytes))?;
            let mut writer = BufWriter::with_capacity(store, path, piece).with_max_concurrency(2);
            while let Some(chunk) = chunks.next().await {
                let written = async {
                    writer
                        .put(chunk?.into())
                        .await
                        .or_kind(Kind::Unavailable, location)
                };
                if let Err(error) = written.await {
                    // Parts that cannot be removed now are no file either.
                    let _ = writer.abort().await;
                    return Err(error);
                }
            }
            writer.shutdown().await.or_kind(Kind::Unavailable, location)
        };
        self.env.write(Target::Storage, location, put).await
    }

    pub async fn upload(&self, location: &str, file: &std::path::Path) -> Result<()> {
        const CHUNK_BYTES: usize = 1 << 20;
        let next = async |mut file: tokio::fs::File| {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            Ok((file.read_buf(&mut chunk).await? > 0).then_some((chunk, file)))
        };
        let file = tokio::fs::File::open(file).await?;
        let bytes = file.metadata().await?.len();
        self.put_large(location, bytes, stream::try_unfold(file, next))
            .await
    }

    /// Within a folder's disk it is a hard link, and within a bucket the server's work.
    pub async fn copy(&self, from: &str, to: &str) -> Result<()> {
        let (source, old) = self.resolve(from).await?;
        let (target, new) = self.resolve(to).await?;
        if Arc::ptr_eq(&source, &target) {
            let copied = self
                .env
                .write(Target::Storage, to, async {
                    Ok(source.copy(&old, &new).await)
                })
                .await?;
            match copied {
                Ok(()) => return Ok(()),
                Err(error) => {
                    tracing::info!(%error, to, "storage cannot copy the file, so it is uploaded")
                }
            }
        }
        self.upload(to, &self.local(from).await?.path).await
    }

    pub async fn delete(&self, location: &str) -> Result<()> {
        let (store, path) = self.resolve(location).await?;
        self.env
            .write(Target::Storage, location, async {
                found(store.delete(&path).await, location)
            })
            .await
            .map(drop)
    }

    /// The file itself if it is on this machine, else a copy.
    pub async fn local(&self, location: &str) -> Result<Local> {
        if let Some(path) = Self::path_of(location) {
            return Ok(Local { path, _copy: None });
        }
        let (store, path) = self.resolve(location).await?;
        let mut chunks = found(store.get(&path).await, location)?
            .ok_or_else(|| missing(location))?
            .into_stream();
        let (file, copy) = Local::temporary()?;
        let mut file = tokio::fs::File::from_std(file);
        while let Some(chunk) = chunks
            .try_next()
            .await
            .or_kind(Kind::Unavailable, location)?
        {
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        Ok(copy)
    }

    /// A folder for work in progress, under `TMPDIR`.
    pub fn scratch() -> Result<TempDir> {
        tempfile::Builder::new()
            .prefix("seongbun-")
            .tempdir()
            .context("making a scratch folder")
    }
}

fn piece_bytes(most_bytes: u64) -> u64 {
    most_bytes.div_ceil(MOST_PIECES).max(SMALLEST_PIECE_BYTES)
}

fn found<T>(result: object_store::Result<T>, location: &str) -> Result<Option<T>> {
    match result {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        other => other.map(Some).or_kind(Kind::Unavailable, location),
    }
}

fn missing(location: &str) -> seongbun_runtime::Error {
    Kind::NotFound.error(format!("{location} does not exist"))
}
