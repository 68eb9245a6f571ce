//! Files that are built in memory, so that they can be stored side by side.
//!
//! A manifest list names its manifests, and a metadata file its list. But nobody reads any of them
//! before the catalog's swap, so none has to wait for another.

use futures::future::join_all;
use iceberg::io::{FileIO, OutputFile};
use seongbun_runtime::Result;

use super::store::Store;

pub(crate) struct Unstored {
    memory: FileIO,
    locations: Vec<String>,
}

impl Unstored {
    pub fn new() -> Self {
        Self {
            memory: FileIO::new_with_memory(),
            locations: Vec::new(),
        }
    }

    pub fn add(&mut self, location: &str) -> Result<OutputFile> {
        self.locations.push(location.to_owned());
        Ok(self.memory.new_output(location)?)
    }

    /// Each upload runs to its end, so that none is still on its way when an error is returned.
    pub async fn store_in(&self, store: &Store) -> Result<()> {
        let upload = async |location: &String| {
            let content = self.memory.new_input(location)?.read().await?;
            store.put_unchanging(location, content).await
        };
        let uploaded = join_all(self.locations.iter().map(upload)).await;
        uploaded.into_iter().collect()
    }
}
