//! Adds the entry for one suggestion to the stored dictionaries.

use std::sync::Arc;

use seongbun_label::fold_name;
use seongbun_lake::Lake;
use seongbun_product::Brands;
use seongbun_proto::normalizer::v1::{AcceptRequest, AcceptResponse};
use seongbun_reference::dictionaries::Custom;
use seongbun_runtime::{Error, Kind, Result};

use super::entry::{Entry, custom, replacement};
use super::pieces::{self, Piece};
use super::ranking::with_entries;
use crate::cache::{ReferenceCache, Version};
use crate::checks::check;
use crate::content::Content;
use crate::edit::{Edit, Terms};
use crate::sync::replace_dictionaries;
use crate::{aliases, plan};

/// The caller holds the lease, unless this is a dry run.
pub async fn accept(
    cache: &ReferenceCache,
    request: AcceptRequest,
    terms: Terms,
) -> Result<AcceptResponse> {
    let lake = &cache.lake;
    let mut edit = Edit::start(lake).await?;
    let today = cache.newest().await?;
    let (entry, next) = choose(lake, &today, &request).await?;
    let file = entry.file();
    let json = entry.to_json()?;
    if let Some(folder) = &lake.env().settings.dictionaries {
        return Err(Kind::Refused.error(format!(
            "each batch syncs {folder}, which would undo this. Add it to {file} there: {json}"
        )));
    }
    let dictionaries = &next.content.dictionaries;
    check(lake, dictionaries).await?;
    replace_dictionaries(
        lake,
        &mut edit,
        Some(&today.content.dictionaries),
        dictionaries,
    )
    .await?;
    let mut changes = Vec::new();
    if terms.dry_run {
        changes = plan::of_products(lake, [&today, &next]).await?.changes;
    }
    let effect = edit.conclude(Content::clone(&next.content), terms).await?;
    Ok(AcceptResponse {
        file: file.to_owned(),
        entry: json,
        effect: Some(effect),
        changes,
    })
}

/// The first entry that works, and the reference data with it.
async fn choose(
    lake: &Lake,
    today: &Version,
    request: &AcceptRequest,
) -> Result<(Entry, Arc<Version>)> {
    let key = fold_name(&request.text);
    let mut pieces = pieces::commonest(lake).await?.into_iter();
    let Some(piece) = pieces.find(|piece| fold_name(&piece.text) == key) else {
        let entry = brand_alias(lake, today, &key).await?;
        let next = with_entries(&today.content, vec![entry.clone()]).await?;
        return Ok((entry, next));
    };
    for entry in entries_for(&piece, today, request).await? {
        let next = with_entries(&today.content, vec![entry.clone()]).await?;
        if piece
            .candidates_while_unknown(&*next.responder().await?)
            .is_none()
        {
            return Ok((entry, next));
        }
    }
    Err(Kind::Refused.error(format!(
        "no entry for {:?} alone makes its label readable. Name its ingredient with --as, or dismiss it",
        piece.text
    )))
}

async fn entries_for(
    piece: &Piece,
    today: &Version,
    request: &AcceptRequest,
) -> Result<Vec<Entry>> {
    let responder = today.responder().await?;
    let Some(candidates) = piece.candidates_while_unknown(&responder) else {
        return Err(Kind::Refused.error(format!("{:?} is read already", piece.text)));
    };
    let name = request.name.trim();
    let inci_name = Some(request.inci_name.trim().to_uppercase()).filter(|name| !name.is_empty());
    let describes = inci_name.is_some() || !request.cas_numbers.is_empty();
    if name.is_empty() && !describes {
        let suggested = Entry::for_piece(&piece.text, &responder);
        return Ok(Vec::from_iter(suggested.filter(|_| candidates.is_empty())));
    }
    let standard = match responder.compiled.look_up(name).first() {
        _ if name.is_empty() => piece.text.as_str(),
        Some(entry) => responder.compiled.name(*entry),
        None if describes => name,
        None => {
            let nearest = responder.nearest(name).join(", ");
            let advice = format!(
                "{name:?} is no known ingredient (near it: {nearest}). A new one needs --inci"
            );
            return Err(Error::field("name", advice));
        }
    };
    let entry = |action| {
        Entry::Name(Custom {
            inci_name: inci_name.clone(),
            cas_numbers: request.cas_numbers.clone(),
            ..custom(&piece.text, standard, action)
        })
    };
    Ok(vec![entry("add"), entry("override")])
}

async fn brand_alias(lake: &Lake, today: &Version, key: &str) -> Result<Entry> {
    let brands = Brands::new(&today.content.dictionaries.brand_aliases());
    let mut suggested = aliases::suggest(lake, &brands).await?.into_iter();
    let alias = suggested
        .find(|alias| fold_name(&alias.spelling) == key)
        .ok_or_else(|| {
            Kind::NotFound
                .error("that is no piece and no brand that `seongbun reference suggest` lists")
        })?;
    Ok(Entry::BrandAlias(replacement(
        &alias.spelling,
        &alias.brand,
    )))
}
