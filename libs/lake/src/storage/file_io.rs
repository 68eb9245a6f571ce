//! The iceberg crate's storage traits over [`Store`], so that there is one storage stack.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::StreamExt;
use futures::stream::BoxStream;
use iceberg::ErrorKind;
use iceberg::io::{
    FileIO, FileIOBuilder, FileMetadata, FileRead, FileWrite, InputFile, OutputFile, Storage,
    StorageConfig, StorageFactory,
};
use object_store::ObjectStoreExt;
use object_store::buffered::BufWriter;
use seongbun_runtime::{Context, Target};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;

use super::store::Store;
use super::unchanging::LARGEST_KEPT;

/// An upload is sent in parts of this size, the least that S3 takes.
const PART_BYTES: usize = 5 << 20;
const PARTS_AT_ONCE: usize = 2;

impl Store {
    pub(crate) fn file_io(&self) -> FileIO {
        FileIOBuilder::new(Arc::new(Adapter {
            store: Some(self.clone()),
        }))
        .build()
    }
}

/// The traits ask for serde, to send storage to other processes. We never do.
#[derive(Clone, Serialize, Deserialize)]
struct Adapter {
    #[serde(skip)]
    store: Option<Store>,
}

impl std::fmt::Debug for Adapter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("object_store")
    }
}

impl Adapter {
    fn store(&self) -> iceberg::Result<&Store> {
        self.store
            .as_ref()
            .ok_or_else(|| failure("storage cannot be sent to another process"))
    }
}

fn failure(error: impl ToString) -> iceberg::Error {
    iceberg::Error::new(ErrorKind::Unexpected, error.to_string())
}

#[typetag::serde(name = "seongbun")]
impl StorageFactory for Adapter {
    fn build(&self, _: &StorageConfig) -> iceberg::Result<Arc<dyn Storage>> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
#[typetag::serde(name = "seongbun")]
impl Storage for Adapter {
    async fn exists(&self, path: &str) -> iceberg::Result<bool> {
        Ok(self.store()?.size(path).await.map_err(failure)?.is_some())
    }

    async fn metadata(&self, path: &str) -> iceberg::Result<FileMetadata> {
        let size = self.store()?.size(path).await.map_err(failure)?;
        size.map(|size| FileMetadata { size })
            .ok_or_else(|| failure(format!("{path} does not exist")))
    }

    async fn read(&self, path: &str) -> iceberg::Result<Bytes> {
        self.store()?.get(path).await.map_err(failure)
    }

    async fn reader(&self, path: &str) -> iceberg::Result<Box<dyn FileRead>> {
        Ok(Box::new(Reader {
            store: self.store()?.clone(),
            location: path.to_owned(),
        }))
    }

    async fn write(&self, path: &str, content: Bytes) -> iceberg::Result<()> {
        let store = self.store()?;
        store.put_unchanging(path, content).await.map_err(failure)
    }

    async fn writer(&self, path: &str) -> iceberg::Result<Box<dyn FileWrite>> {
        let (objects, key) = self.store()?.resolve(path).await.map_err(failure)?;
        let buffer =
            BufWriter::with_capacity(objects, key, PART_BYTES).with_max_concurrency(PARTS_AT_ONCE);
        Ok(Box::new(Upload {
            store: self.store()?.clone(),
            location: path.to_owned(),
            buffer,
            size: 0,
            small_content: Store::is_remote(path).then(Vec::new),
        }))
    }

    async fn delete(&self, path: &str) -> iceberg::Result<()> {
        self.store()?.delete(path).await.map_err(failure)
    }

    async fn delete_prefix(&self, path: &str) -> iceberg::Result<()> {
        Err(failure(format!(
            "the bucket is shared, so {path} is not deleted as a whole"
        )))
    }

    async fn delete_stream(&self, mut paths: BoxStream<'static, String>) -> iceberg::Result<()> {
        while let Some(path) = paths.next().await {
            self.delete(&path).await?;
        }
        Ok(())
    }

    fn new_input(&self, path: &str) -> iceberg::Result<InputFile> {
        Ok(InputFile::new(Arc::new(self.clone()), path.to_owned()))
    }

    fn new_output(&self, path: &str) -> iceberg::Result<OutputFile> {
        Ok(OutputFile::new(Arc::new(self.clone()), path.to_owned()))
    }
}

struct Reader {
    store: Store,
    location: String,
}

#[async_trait]
impl FileRead for Reader {
    async fn read(&self, range: Range<u64>) -> iceberg::Result<Bytes> {
        let (objects, key) = self.store.resolve(&self.location).await.map_err(failure)?;
        objects.get_range(&key, range).await.map_err(failure)
    }
}

struct Upload {
    store: Store,
    location: String,
    buffer: BufWriter,
    size: u64,
    /// What was written, for as long as the store would keep it.
    small_content: Option<Vec<u8>>,
}

#[async_trait]
impl FileWrite for Upload {
    async fn write(&mut self, content: Bytes) -> iceberg::Result<()> {
        self.size += content.len() as u64;
        self.small_content.take_if(|_| self.size > LARGEST_KEPT);
        if let Some(small) = &mut self.small_content {
            small.extend_from_slice(&content);
        }
        self.buffer.put(content).await.map_err(failure)
    }

    async fn close(&mut self) -> iceberg::Result<FileMetadata> {
        let finish = async { self.buffer.shutdown().await.context(&self.location) };
        self.store
            .env
            .write(Target::Storage, &self.location, finish)
            .await
            .map_err(failure)?;
        if let Some(content) = self.small_content.take() {
            self.store
                .keep(&self.location, content.into_boxed_slice().into())
                .await;
        }
        Ok(FileMetadata { size: self.size })
    }
}
