//! Asks the normalizer: for the rules on names, and for what labels say.

use std::sync::Arc;

use seongbun_product::{BrandAlias, Brands, Garbage, NameRule, Rules};
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::reference_service_client::ReferenceServiceClient;
use seongbun_proto::normalizer::v1::{
    GetListingRulesRequest, NormalizeBatchRequest, NormalizeBatchResponse, NormalizeRequest,
    Profile, Summary,
};
use seongbun_runtime::{
    Channel, Context, Kind, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, Result, retried,
};

/// Labels are sent in requests of about this size, which leaves room for the one that passes it.
const REQUEST_BYTES: usize = MAX_REQUEST_BYTES / 2;

/// The normalizer, at one reference version.
pub struct LabelReader {
    pub normalizer: Channel,
    /// Empty for the newest.
    pub reference_version: String,
}

/// What the normalizer read in one label.
#[derive(Clone)]
pub struct Label {
    pub summary: Arc<Summary>,
    /// What the summary's numbers refer to. The labels of one reply share them.
    ingredients: Arc<[Ingredient]>,
}

pub struct Ingredient {
    pub name: Arc<str>,
    pub inci_name: Option<Arc<str>>,
    pub families: Vec<Arc<str>>,
    pub is_allergen: bool,
}

impl Label {
    /// One for each summary. Their numbers are places among the profiles.
    pub fn all_of(summaries: Vec<Summary>, profiles: Vec<Profile>) -> Result<Vec<Self>> {
        let ingredients: Arc<[Ingredient]> = profiles.into_iter().map(Into::into).collect();
        let label = |mut summary: Summary| {
            if indexes_in(&mut summary).any(|index| *index as usize >= ingredients.len()) {
                return Err(Kind::Internal.error("a reading lacks a name that it refers to"));
            }
            Ok(Self {
                summary: Arc::new(summary),
                ingredients: ingredients.clone(),
            })
        };
        summaries.into_iter().map(label).collect()
    }

    /// Its summary, with the numbers that `place_of` gives its ingredients.
    pub fn renumbered(&self, mut place_of: impl FnMut(&Ingredient) -> u32) -> Summary {
        let mut summary = Summary::clone(&self.summary);
        for index in indexes_in(&mut summary) {
            *index = place_of(&self.ingredients[*index as usize]);
        }
        summary
    }

    pub fn ingredients(&self, indexes: &[u32]) -> impl Iterator<Item = &Ingredient> {
        indexes
            .iter()
            .map(|&index| &self.ingredients[index as usize])
    }

    pub fn names(&self, indexes: &[u32]) -> Vec<Arc<str>> {
        self.ingredients(indexes)
            .map(|item| item.name.clone())
            .collect()
    }

    /// Korea's declarable allergens among these.
    pub fn allergens(&self, indexes: &[u32]) -> Vec<Arc<str>> {
        let allergens = self.ingredients(indexes).filter(|item| item.is_allergen);
        allergens.map(|item| item.name.clone()).collect()
    }
}

/// The numbers of the ingredients that a batch reads.
fn indexes_in(summary: &mut Summary) -> impl Iterator<Item = &mut u32> {
    let formulas = summary.every_formula.iter_mut();
    formulas
        .flat_map(|formula| formula.ingredients.iter_mut().chain(&mut formula.possible))
        .chain(&mut summary.ingredients)
}

impl From<&Ingredient> for Profile {
    fn from(ingredient: &Ingredient) -> Self {
        Self {
            name: ingredient.name.to_string(),
            inci_name: ingredient
                .inci_name
                .as_deref()
                .unwrap_or_default()
                .to_owned(),
            families: ingredient
                .families
                .iter()
                .map(ToString::to_string)
                .collect(),
            allergen: ingredient.is_allergen,
            ..Self::default()
        }
    }
}

impl From<Profile> for Ingredient {
    fn from(profile: Profile) -> Self {
        Self {
            name: profile.name.into(),
            inci_name: Some(profile.inci_name)
                .filter(|name| !name.is_empty())
                .map(Arc::from),
            families: profile.families.into_iter().map(Arc::from).collect(),
            is_allergen: profile.allergen,
        }
    }
}

impl LabelReader {
    pub async fn listing_rules(&self) -> Result<(Rules, Brands)> {
        let fetch = || async {
            let request = GetListingRulesRequest {
                reference_version: self.reference_version.clone(),
            };
            let mut client = ReferenceServiceClient::new(self.normalizer.clone())
                .max_decoding_message_size(MAX_REPLY_BYTES);
            Ok(client.get_listing_rules(request).await?.into_inner())
        };
        let rules = retried(fetch).await.context("the normalizer")?;
        let name_rules: Vec<NameRule> = rules
            .name_rules
            .into_iter()
            .map(|rule| NameRule {
                raw: rule.raw,
                fix: rule.fix,
                is_regex: rule.is_regex,
            })
            .collect();
        let garbage = Garbage {
            exact: rules.garbage_exact,
            contains: rules.garbage_contains,
        };
        let aliases: Vec<BrandAlias> = rules
            .brand_aliases
            .into_iter()
            .map(|alias| BrandAlias {
                spelling: alias.spelling,
                brand: alias.brand,
            })
            .collect();
        Ok((Rules::new(&name_rules, garbage)?, Brands::new(&aliases)))
    }

    /// One answer for each label, in order.
    pub async fn read(&self, labels: Vec<NormalizeRequest>) -> Result<Vec<Label>> {
        let mut read = Vec::new();
        for labels in in_requests(labels) {
            let reply = self.summarize(labels).await?;
            let summaries = reply.summaries.into_iter().map(for_a_batch).collect();
            read.extend(Label::all_of(summaries, reply.profiles).context("the normalizer")?);
        }
        Ok(read)
    }

    async fn summarize(&self, labels: Vec<NormalizeRequest>) -> Result<NormalizeBatchResponse> {
        let request = NormalizeBatchRequest {
            labels,
            reference_version: self.reference_version.clone(),
            summaries_only: true,
            every_formula: true,
            ..NormalizeBatchRequest::default()
        };
        let call = || async {
            let mut client = NormalizerServiceClient::new(self.normalizer.clone())
                .max_decoding_message_size(MAX_REPLY_BYTES);
            Ok(client.normalize_batch(request.clone()).await?.into_inner())
        };
        let reply = retried(call).await.context("the normalizer")?;
        check_reply(&request, &reply)?;
        Ok(reply)
    }
}

/// Without the parts that no verdict depends on.
fn for_a_batch(summary: Summary) -> Summary {
    Summary {
        allergens: Vec::new(),
        label_allergens: Vec::new(),
        doubts: Vec::new(),
        ..summary
    }
}

fn in_requests(labels: Vec<NormalizeRequest>) -> Vec<Vec<NormalizeRequest>> {
    let mut requests = Vec::new();
    let mut request = Vec::new();
    let mut bytes = 0;
    for label in labels {
        bytes += label.text.len() + label.title.len() + label.brand.len();
        if bytes > REQUEST_BYTES {
            requests.push(std::mem::take(&mut request));
            bytes = 0;
        }
        request.push(label);
    }
    requests.push(request);
    requests.retain(|request| !request.is_empty());
    requests
}

fn check_reply(request: &NormalizeBatchRequest, reply: &NormalizeBatchResponse) -> Result<()> {
    let pinned = &request.reference_version;
    if let Some(answered) = &reply.reference
        && !pinned.is_empty()
        && answered.version != *pinned
    {
        return Err(Kind::Refused.error(format!(
            "the version {pinned} was pinned by another release, and a normalizer answered with the \
             matcher {}: run one release on every replica, and run again",
            answered.matcher_version
        )));
    }
    if reply.summaries.len() != request.labels.len() {
        return Err(Kind::Internal.error("the normalizer did not answer every label"));
    }
    Ok(())
}
