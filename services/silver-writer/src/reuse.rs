//! Keeps a batch's readings for the next, which reads only the labels that it does not find there.
//!
//! A reading depends on the label, its title, its brand and the reference version, which names the
//! matcher too. There is a file for each shard. One that is lost costs only time.

use std::sync::Arc;

use foldhash::HashMap;
use futures::future::try_join_all;
use prost::Message;
use seongbun_lake::Lake;
use seongbun_proto::normalizer::v1::{Profile, Summary};
use seongbun_runtime::{Fingerprint, Kind, Result, blocking, count};
use seongbun_spread::{Key, Shards};
use seongbun_tables::record::Published;
use serde::{Deserialize, Serialize};

use crate::labels::{Ingredient, Label};

/// The folder in staging.
pub const READINGS: &str = "readings";

/// Raise it with each change to what a file holds, or to the keys.
const REVISION: u32 = 1;

/// By the key of their label, title and brand.
pub type Readings = HashMap<Key, Label>;

/// The files of one batch.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shelf {
    id: String,
    shards: Shards,
}

/// A file. Two of them, end to end, are one with the items of both.
#[derive(Message)]
struct Stored {
    /// One for each summary.
    #[prost(bytes = "vec", repeated, tag = "1")]
    keys: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "2")]
    summaries: Vec<Summary>,
    #[prost(message, repeated, tag = "3")]
    profiles: Vec<Profile>,
}

impl Shelf {
    /// `None` for a batch that names no version, and so takes whichever is the newest.
    pub fn new(fingerprint: &str, reference_version: &str, shards: Shards) -> Option<Self> {
        let id = Fingerprint::new("readings", REVISION)
            .with("batch", fingerprint)
            .with("reference", reference_version)
            .finish();
        (!reference_version.is_empty()).then_some(Self { id, shards })
    }

    pub fn left_by(batch: &Published) -> Option<Self> {
        let shards = Shards::exactly(batch.files_of_readings);
        Self::new(&batch.fingerprint, &batch.reference, shards)
            .filter(|_| batch.files_of_readings > 0)
    }

    pub fn files(&self) -> u32 {
        self.shards.count()
    }

    /// In staging.
    pub fn names(&self) -> impl Iterator<Item = String> {
        (0..self.files()).map(|shard| self.name(shard))
    }

    fn name(&self, shard: u32) -> String {
        format!("{READINGS}/{}-{shard}-of-{}.pb", self.id, self.files())
    }

    /// Those that a shard of a later batch may need.
    pub async fn read(&self, lake: &Lake, shard: u32, of: Shards) -> Result<Readings> {
        let locations = of
            .overlapping(shard, self.shards)
            .map(|own| lake.staged(&self.name(own)))
            .collect::<Result<Vec<_>>>()?;
        let files = try_join_all(locations.iter().map(|file| lake.store().find(file))).await?;
        blocking(move || {
            let mut readings = Readings::default();
            for (content, location) in files.into_iter().zip(locations) {
                match decode(&content.unwrap_or_default()) {
                    Ok(found) => readings.extend(found),
                    Err(error) => tracing::warn!(%error, location, "its labels are read anew"),
                }
            }
            Ok(readings)
        })
        .await
    }

    pub async fn write(&self, lake: &Lake, shard: u32, content: Vec<u8>) -> Result<()> {
        let location = lake.staged(&self.name(shard))?;
        lake.store().put(&location, content).await
    }
}

/// Gathers a shard's file.
#[derive(Default)]
pub struct Keeper {
    content: Vec<u8>,
    /// Those of the profiles so far, by name.
    places: HashMap<Arc<str>, u32>,
}

impl Keeper {
    pub fn add(&mut self, readings: &Readings) -> Result<()> {
        let mut more = Stored::default();
        // Labels share their ingredients, and an address is quicker to look up than a name.
        let mut by_address = HashMap::default();
        for (key, label) in readings {
            let summary = label.renumbered(|item| {
                let place = by_address.entry(std::ptr::from_ref(item));
                *place.or_insert_with(|| self.place_of(item, &mut more.profiles))
            });
            more.keys.push(key.0.to_le_bytes().into());
            more.summaries.push(summary);
        }
        Ok(more.encode(&mut self.content)?)
    }

    /// Ends in the hash of all before it: damage must not pass as another ingredient.
    pub fn finish(&mut self) -> Vec<u8> {
        let mut content = std::mem::take(&mut self.content);
        content.extend(*blake3::hash(&content).as_bytes());
        content
    }

    fn place_of(&mut self, ingredient: &Ingredient, new_profiles: &mut Vec<Profile>) -> u32 {
        if let Some(place) = self.places.get(&ingredient.name) {
            return *place;
        }
        let place = count(self.places.len());
        self.places.insert(ingredient.name.clone(), place);
        new_profiles.push(ingredient.into());
        place
    }
}

fn decode(content: &[u8]) -> Result<Vec<(Key, Label)>> {
    let Some((content, hash)) = content.split_last_chunk::<{ blake3::OUT_LEN }>() else {
        return Ok(Vec::new());
    };
    if blake3::hash(content) != *hash {
        return Err(Kind::Invalid.error("the file is damaged"));
    }
    let stored = Stored::decode(content)?;
    let labels = Label::all_of(stored.summaries, stored.profiles)?;
    let pair = |(key, label): (Vec<u8>, Label)| {
        let key = u128::from_le_bytes(key.as_slice().try_into()?);
        Ok((Key(key), label))
    };
    stored.keys.into_iter().zip(labels).map(pair).collect()
}
