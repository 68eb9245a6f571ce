//! Asks the normalizer what names mean.

use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::{Meaning, Profile, ResolveRequest, ResolveResponse};
use seongbun_runtime::{Channel, Context, MAX_REPLY_BYTES, Result, retried};

const NAMES_PER_CALL: usize = 5000;

/// How an ingredient stands to a name in a question.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Other,
    /// The name may mean it too.
    Related,
    Meant,
}

impl Fit {
    pub fn of(meaning: &Meaning, profile: &Profile) -> Self {
        let is_on = |list: &String| {
            [
                &profile.families,
                &profile.allergen_lists,
                &profile.regulations,
            ]
            .iter()
            .any(|ids| ids.contains(list))
        };
        let is_meant = meaning
            .ingredients
            .iter()
            .any(|meant| meant.name == profile.name)
            || meaning.list.as_ref().is_some_and(|list| is_on(&list.id));
        if is_meant {
            Self::Meant
        } else if meaning.related_names.contains(&profile.name)
            || meaning.related_lists.iter().any(is_on)
        {
            Self::Related
        } else {
            Self::Other
        }
    }
}

/// One for each of these standard names.
pub async fn profiles(normalizer: &Channel, names: &[String]) -> Result<Vec<Option<Profile>>> {
    let mut profiles = Vec::new();
    for names in names.chunks(NAMES_PER_CALL) {
        let answer = resolve(
            normalizer,
            ResolveRequest {
                names: names.to_vec(),
                stored: true,
            },
        )
        .await?;
        profiles.extend(
            answer
                .meanings
                .into_iter()
                .map(|mut meaning| meaning.ingredients.pop()),
        );
    }
    Ok(profiles)
}

pub async fn resolve(normalizer: &Channel, request: ResolveRequest) -> Result<ResolveResponse> {
    let call = || async {
        Ok(client(normalizer)
            .resolve(request.clone())
            .await?
            .into_inner())
    };
    retried(call).await.context("the normalizer")
}

pub fn client(normalizer: &Channel) -> NormalizerServiceClient<Channel> {
    NormalizerServiceClient::new(normalizer.clone()).max_decoding_message_size(MAX_REPLY_BYTES)
}
