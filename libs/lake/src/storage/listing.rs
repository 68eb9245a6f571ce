//! What a folder holds, on this machine or on S3.

use std::collections::BTreeSet;

use futures::TryStreamExt;
use object_store::path::Path;
use seongbun_runtime::{Context, Kind, Result, blocking};

use super::store::Store;
use super::walk::{Links, Object, files, folders};

impl Store {
    /// Every file under a folder, by key.
    pub async fn list(&self, folder: &str) -> Result<Vec<Object>> {
        self.list_with(folder, Links::Follow).await
    }

    /// Every file under some of the folders right under one, with keys from that one.
    ///
    /// On S3 that is one listing from the first of them on, so they should be the last by name.
    pub async fn list_some(&self, folder: &str, names: &BTreeSet<String>) -> Result<Vec<Object>> {
        if Self::is_remote(folder) && names.len() > 1 {
            // SeaweedFS passes over a whole folder whose very name is the offset.
            let mut before_the_first = names.first().cloned().unwrap_or_default();
            before_the_first.pop();
            let after = Some(before_the_first.as_str()).filter(|name| !name.is_empty());
            let mut objects = self.list_bucket(folder, after).await?;
            objects.retain(|object| {
                let parts = object.key.split_once('/');
                parts.is_some_and(|(name, _)| names.contains(name))
            });
            return Ok(objects);
        }
        let mut objects = Vec::new();
        for name in names {
            let within = self.list(&format!("{folder}/{name}")).await?;
            objects.extend(within.into_iter().map(|object| Object {
                key: format!("{name}/{}", object.key),
                ..object
            }));
        }
        Ok(objects)
    }

    /// [`Self::list`], without what symbolic links lead to.
    pub(crate) async fn list_own(&self, folder: &str) -> Result<Vec<Object>> {
        self.list_with(folder, Links::Skip).await
    }

    async fn list_with(&self, folder: &str, links: Links) -> Result<Vec<Object>> {
        let mut objects = match Self::path_of(folder) {
            Some(path) => blocking(move || files(&path, links))
                .await
                .or_kind(Kind::Unavailable, folder)?,
            None => self.list_bucket(folder, None).await?,
        };
        objects.sort_by(|one, other| one.key.cmp(&other.key));
        Ok(objects)
    }

    /// With `after`, only the keys that sort after that name.
    async fn list_bucket(&self, folder: &str, after: Option<&str>) -> Result<Vec<Object>> {
        let (store, path) = self.resolve(folder).await?;
        let listing = match after {
            Some(name) => {
                store.list_with_offset(Some(&path), &Path::parse(format!("{path}/{name}"))?)
            }
            None => store.list(Some(&path)),
        };
        let listed: Vec<_> = listing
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
        Ok(listed.into_iter().map(object).collect())
    }

    /// The names of the folders right under one.
    pub async fn folders(&self, folder: &str) -> Result<Vec<String>> {
        if let Some(path) = Self::path_of(folder) {
            return blocking(move || folders(&path))
                .await
                .or_kind(Kind::Unavailable, folder);
        }
        let (store, path) = self.resolve(folder).await?;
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
}
