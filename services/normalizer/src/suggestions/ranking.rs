//! The commonest unknown pieces, each with an entry that was tried on one of its labels.

use std::sync::Arc;

use seongbun_answers::Responder;
use seongbun_label::fold_name;
use seongbun_product::Brands;
use seongbun_proto::normalizer::v1::{SuggestResponse, Suggestion};
use seongbun_runtime::{Result, blocking, count};

use super::dismissed;
use super::entry::Entry;
use super::pieces::{self, Piece};
use crate::aliases;
use crate::cache::{ReferenceCache, Version};
use crate::content::Content;

struct Proposal {
    piece: Piece,
    nearest: Vec<String>,
    entry: Option<Entry>,
}

pub async fn suggest(cache: &ReferenceCache, limit: usize) -> Result<SuggestResponse> {
    let lake = &cache.lake;
    let (mut pieces, dismissed, version) = futures::try_join!(
        pieces::commonest(lake),
        dismissed::keys(lake),
        cache.newest()
    )?;
    let brands = Brands::new(&version.content.dictionaries.brand_aliases());
    let mut brand_aliases = aliases::suggest(lake, &brands).await?;
    brand_aliases.retain(|alias| !dismissed.contains(&fold_name(&alias.spelling)));
    brand_aliases.truncate(limit);

    pieces.retain(|piece| !dismissed.contains(&fold_name(&piece.text)));
    let responder = version.responder().await?;
    let propose = move || {
        let open = pieces
            .into_iter()
            .filter_map(|piece| propose(piece, &responder));
        Ok(open.take(limit).collect::<Vec<_>>())
    };
    let proposals = blocking(propose).await?;
    let entries = proposals
        .iter()
        .filter_map(|proposal| proposal.entry.clone());
    let trial = with_entries(&version.content, entries.collect()).await?;
    let responder = trial.responder().await?;
    let tried = move || {
        proposals
            .into_iter()
            .map(|proposal| proposal.tried_with(&responder))
            .collect()
    };
    Ok(SuggestResponse {
        suggestions: blocking(tried).await?,
        brand_aliases,
    })
}

pub async fn with_entries(content: &Arc<Content>, entries: Vec<Entry>) -> Result<Arc<Version>> {
    let content = content.clone();
    blocking(move || {
        let mut content = Content::clone(&content);
        for entry in entries {
            entry.add_to(&mut content.dictionaries);
        }
        Version::new(content)
    })
    .await
}

/// `None` for a piece that a sync has mended since the batch.
fn propose(piece: Piece, responder: &Responder) -> Option<Proposal> {
    let candidates = piece.candidates_while_unknown(responder)?;
    // Which of several meanings it has is for a person to say.
    let (nearest, entry) = match candidates.as_slice() {
        [] => (
            responder.nearest(&piece.text),
            Entry::for_piece(&piece.text, responder),
        ),
        several => (responder.names(several), None),
    };
    Some(Proposal {
        piece,
        nearest,
        entry,
    })
}

impl Proposal {
    fn tried_with(self, responder: &Responder) -> Result<Suggestion> {
        let works = self.piece.candidates_while_unknown(responder).is_none();
        let entry = self.entry.filter(|_| works);
        Ok(Suggestion {
            products: count(self.piece.products.len()),
            piece: self.piece.text,
            example: self.piece.example.product_name.unwrap_or_default(),
            nearest: self.nearest,
            file: entry
                .as_ref()
                .map(Entry::file)
                .unwrap_or_default()
                .to_owned(),
            entry: entry
                .as_ref()
                .map(Entry::to_json)
                .transpose()?
                .unwrap_or_default(),
        })
    }
}
