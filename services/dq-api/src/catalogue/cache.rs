//! Keeps the editions that were asked about last, while their tables stay the same.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use seongbun_lake::{Lake, Table};
use seongbun_proto::normalizer::v1::ResolveResponse;
use seongbun_runtime::{BatchDate, Channel, Kind, Result};
use seongbun_tables::{FORMULAS, HISTORY, OFFERS};

use super::edition::Edition;
use super::glossary::{Glossary, version_of};
use super::load::{self, Tables};

/// The newest, and two more for a question about two older dates.
const EDITIONS_KEPT: usize = 3;

/// An edition, with what today's reference data says of it.
#[derive(Clone)]
pub struct View {
    pub edition: Arc<Edition>,
    pub glossary: Arc<Glossary>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    date: BatchDate,
    /// Those of history, the offers and the formulas.
    snapshots: [Option<i64>; 3],
}

#[derive(Default)]
pub struct Cache {
    /// The last used first.
    kept: Mutex<VecDeque<(Key, View)>>,
    /// Held while one is read, so that many requests read it once.
    loading: tokio::sync::Mutex<()>,
}

impl Cache {
    /// `answer` is the normalizer's latest, which tells whether its reference data has changed.
    pub async fn view(
        &self,
        lake: &Lake,
        normalizer: &Channel,
        date: BatchDate,
        answer: &ResolveResponse,
    ) -> Result<View> {
        let tables = lake.load_all([&HISTORY, &OFFERS, &FORMULAS]).await?;
        let snapshots = tables
            .each_ref()
            .map(|table| table.as_ref().and_then(Table::data_snapshot));
        let key = Key { date, snapshots };
        let [Some(history), offers, formulas] = tables else {
            return Err(Kind::NotFound.error("no batch has been published yet"));
        };
        let is_fresh = |view: &View| view.glossary.reference_version == version_of(answer);
        if let Some(view) = self.find(key).filter(is_fresh) {
            return Ok(view);
        }

        let _alone = self.loading.lock().await;
        let edition = match self.find(key) {
            Some(view) if is_fresh(&view) => return Ok(view),
            Some(view) => view.edition,
            None => Arc::new(
                load::edition(
                    &Tables {
                        history,
                        offers,
                        formulas,
                    },
                    date,
                )
                .await?,
            ),
        };
        let glossary = Arc::new(Glossary::of(normalizer, &edition, answer).await?);
        let view = View { edition, glossary };
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|(other, _)| other.date != date && other.snapshots == snapshots);
        kept.push_front((key, view.clone()));
        kept.truncate(EDITIONS_KEPT);
        Ok(view)
    }

    fn find(&self, key: Key) -> Option<View> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let place = kept.iter().position(|(other, _)| *other == key)?;
        let (_, view) = kept.remove(place)?;
        kept.push_front((key, view.clone()));
        Some(view)
    }
}
