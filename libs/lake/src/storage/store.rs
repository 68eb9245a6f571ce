//! Files in a folder or on S3, by location: an absolute path, or a `file:` or `s3:` URL.

use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use chrono::{DateTime, Utc};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use seongbun_runtime::{Context, Env, Kind, Result, Target};
use tempfile::{TempDir, TempPath};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

const S3_RETRIES: usize = 4;
const S3_RETRY_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Store {
    pub(crate) env: Env,
    folder: Arc<LocalFileSystem>,
    buckets: Arc<Mutex<HashMap<String, Arc<AmazonS3>>>>,
}

/// A file in a listing.
#[derive(Clone, Debug)]
pub struct Object {
    /// Relative to the listed folder.
    pub key: String,
    pub size: u64,
    pub modified: DateTime<Utc>,
}

/// A file on this machine. If it is a copy of a remote one, it goes when this does.
#[derive(Clone)]
pub struct Local {
    pub path: PathBuf,
    _copy: Option<Arc<TempPath>>,
}

impl Store {
    pub fn new(env: &Env) -> Self {
        Self {
            env: env.clone(),
            folder: Arc::new(LocalFileSystem::new().with_fsync(true)),
            buckets: Arc::default(),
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

    pub(crate) fn resolve(&self, location: &str) -> Result<(Arc<dyn ObjectStore>, Path)> {
        let canonical = Self::canonical(location);
        if let Some(rest) = canonical.strip_prefix("s3://") {
            let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
            return Ok((self.bucket(bucket)?, Path::parse(key)?));
        }
        if canonical.contains("://") {
            return Err(Kind::Invalid.error(format!("{location} is neither in a folder nor on S3")));
        }
        Ok((self.folder.clone(), Path::parse(canonical)?))
    }

    pub(crate) fn bucket(&self, name: &str) -> Result<Arc<AmazonS3>> {
        let mut buckets = self.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bucket) = buckets.get(name) {
            return Ok(bucket.clone());
        }
        let settings = &self.env.settings;
        let retry = RetryConfig {
            max_retries: S3_RETRIES,
            retry_timeout: S3_RETRY_TIMEOUT,
            ..RetryConfig::default()
        };
        let mut builder = AmazonS3Builder::new().with_retry(retry);
        for (name, value) in &settings.aws {
            if let Ok(key) = name.parse::<AmazonS3ConfigKey>() {
                builder = builder.with_config(key, value.expose());
            }
        }
        if let Some(endpoint) = settings.aws_endpoint("s3") {
            builder = builder
                .with_endpoint(endpoint)
                .with_allow_http(endpoint.starts_with("http://"));
        }
        let bucket = Arc::new(
            builder
                .with_region(settings.aws_region())
                .with_bucket_name(name)
                .build()?,
        );
        buckets.insert(name.to_owned(), bucket.clone());
        Ok(bucket)
    }

    /// `None` when there is no such file.
    pub async fn find(&self, location: &str) -> Result<Option<Bytes>> {
        let (store, path) = self.resolve(location)?;
        found(
            async { store.get(&path).await?.bytes().await }.await,
            location,
        )
    }

    pub async fn get(&self, location: &str) -> Result<Bytes> {
        self.find(location).await?.ok_or_else(|| missing(location))
    }

    /// `None` when there is no such file.
    pub async fn size(&self, location: &str) -> Result<Option<u64>> {
        let (store, path) = self.resolve(location)?;
        Ok(found(store.head(&path).await, location)?.map(|meta| meta.size))
    }

    /// Readers see the whole file or none of it.
    pub async fn put(&self, location: &str, content: impl Into<Bytes>) -> Result<()> {
        let (store, path) = self.resolve(location)?;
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

    /// Like [`Self::put`], for content of any size. If the stream fails, there is no file.
    pub async fn put_chunks(
        &self,
        location: &str,
        chunks: impl Stream<Item = Result<Vec<u8>>>,
    ) -> Result<()> {
        let (store, path) = self.resolve(location)?;
        let put = async {
            let mut chunks = pin!(chunks);
            let mut writer = BufWriter::new(store, path).with_max_concurrency(2);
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
        self.put_chunks(
            location,
            stream::try_unfold(tokio::fs::File::open(file).await?, next),
        )
        .await
    }

    /// Within a folder's disk it is a hard link, and within a bucket the server's work.
    pub async fn copy(&self, from: &str, to: &str) -> Result<()> {
        let (source, old) = self.resolve(from)?;
        let (target, new) = self.resolve(to)?;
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
        let (store, path) = self.resolve(location)?;
        self.env
            .write(Target::Storage, location, async {
                found(store.delete(&path).await, location)
            })
            .await
            .map(drop)
    }

    /// Every file under a folder, by key.
    pub async fn list(&self, folder: &str) -> Result<Vec<Object>> {
        let (store, path) = self.resolve(folder)?;
        let listed: Vec<_> = store
            .list(Some(&path))
            .try_collect()
            .await
            .or_kind(Kind::Unavailable, folder)?;
        let object = |meta: object_store::ObjectMeta| Object {
            key: meta.location.as_ref()[path.as_ref().len()..]
                .trim_start_matches('/')
                .to_owned(),
            size: meta.size,
            modified: meta.last_modified,
        };
        let mut objects: Vec<_> = listed.into_iter().map(object).collect();
        objects.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(objects)
    }

    /// The names of the folders right under one.
    pub async fn folders(&self, folder: &str) -> Result<Vec<String>> {
        let (store, path) = self.resolve(folder)?;
        let listed = store
            .list_with_delimiter(Some(&path))
            .await
            .or_kind(Kind::Unavailable, folder)?;
        Ok(listed
            .common_prefixes
            .iter()
            .filter_map(Path::filename)
            .map(str::to_owned)
            .collect())
    }

    /// The file itself if it is on this machine, else a copy.
    pub async fn local(&self, location: &str) -> Result<Local> {
        let canonical = Self::canonical(location);
        if canonical.starts_with('/') {
            return Ok(Local {
                path: canonical.into(),
                _copy: None,
            });
        }
        let (store, path) = self.resolve(location)?;
        let mut chunks = found(store.get(&path).await, location)?
            .ok_or_else(|| missing(location))?
            .into_stream();
        let (file, copy) = tempfile::Builder::new()
            .prefix("seongbun-")
            .tempfile()?
            .into_parts();
        let mut file = tokio::fs::File::from_std(file);
        while let Some(chunk) = chunks
            .try_next()
            .await
            .or_kind(Kind::Unavailable, location)?
        {
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        Ok(Local {
            path: copy.to_path_buf(),
            _copy: Some(Arc::new(copy)),
        })
    }

    /// A folder for work in progress, under `TMPDIR`.
    pub fn scratch() -> Result<TempDir> {
        tempfile::Builder::new()
            .prefix("seongbun-")
            .tempdir()
            .context("making a scratch folder")
    }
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
