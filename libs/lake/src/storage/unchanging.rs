//! Keeps small files of S3 in memory, if they never change: a table's metadata, manifests and data.
//!
//! One batch asks for many of them again and again, and often for what it has just written.

use std::io::Write;

use bytes::Bytes;
use seongbun_runtime::{Error, Result, blocking};

use super::store::{Local, Store};

pub(super) const LARGEST_KEPT: u64 = 2 << 20;

impl Store {
    /// Callers that ask at the same time share one request.
    pub(crate) async fn get_unchanging(&self, location: &str) -> Result<Bytes> {
        if !Self::is_remote(location) {
            return self.get(location).await;
        }
        let fetch = self.get(location);
        let content = self.kept.try_get_with(Self::canonical(location), fetch);
        Box::pin(content)
            .await
            .map_err(|error| Error::clone(&error))
    }

    /// [`Self::local`], for a file of this size.
    pub(crate) async fn local_unchanging(&self, location: &str, size: u64) -> Result<Local> {
        if !Self::is_remote(location) || size > LARGEST_KEPT {
            return self.local(location).await;
        }
        let content = self.get_unchanging(location).await?;
        blocking(move || {
            let (mut file, copy) = Local::temporary()?;
            file.write_all(&content)?;
            Ok(copy)
        })
        .await
    }

    pub(super) async fn put_unchanging(&self, location: &str, content: Bytes) -> Result<()> {
        self.put(location, content.clone()).await?;
        self.keep(location, content).await;
        Ok(())
    }

    /// For a file that was just written.
    pub(super) async fn keep(&self, location: &str, content: Bytes) {
        if Self::is_remote(location) && content.len() as u64 <= LARGEST_KEPT {
            self.kept.insert(Self::canonical(location), content).await;
        }
    }
}
