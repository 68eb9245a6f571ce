//! The feeds of a lake: the built-in ones, and the files of its feeds folder.

use std::collections::BTreeMap;

use seongbun_lake::Lake;
use seongbun_runtime::{Context, Kind, Result};

use crate::definition;
use crate::feed::Feed;

const BUILT_IN: [(&str, &str); 1] = [("marine", include_str!("../../../data/feeds/marine.toml"))];

impl Feed {
    /// Every definition by name, with the fault of each that has one.
    /// A file takes the place of a built-in feed.
    pub async fn all(lake: &Lake) -> Result<BTreeMap<String, Result<Self>>> {
        let folder = &lake.env().settings.feeds;
        let mut feeds = BTreeMap::from(
            BUILT_IN.map(|(name, text)| (name.to_owned(), Self::parse(name, text.as_bytes()))),
        );
        for file in lake.store().list(folder).await? {
            if let Some(name) = file
                .key
                .strip_suffix(".toml")
                .filter(|name| !name.contains('/') && !name.starts_with('.'))
            {
                let location = format!("{folder}/{}", file.key);
                let feed = Self::parse(name, &lake.store().get(&location).await?);
                feeds.insert(name.to_lowercase(), feed.or_kind(Kind::Invalid, location));
            }
        }
        definition::refuse_shared_tables(&mut feeds);
        Ok(feeds)
    }

    /// The feeds whose definitions have no fault. Each other one costs a warning.
    pub async fn usable(lake: &Lake) -> Result<Vec<Self>> {
        let mut usable = Vec::new();
        for (name, feed) in Self::all(lake).await? {
            match feed {
                Ok(feed) => usable.push(feed),
                Err(error) => tracing::warn!(feed = name, %error, "the feed is left out"),
            }
        }
        Ok(usable)
    }

    pub async fn named(lake: &Lake, name: &str) -> Result<Self> {
        let mut feeds = Self::all(lake).await?;
        let folder = &lake.env().settings.feeds;
        feeds.remove(&name.to_lowercase()).unwrap_or_else(|| {
            let known = feeds.into_keys().collect::<Vec<_>>().join(", ");
            Err(Kind::NotFound.error(format!(
                "there is no feed {name:?} in {folder}. The feeds are: {known}"
            )))
        })
    }
}
