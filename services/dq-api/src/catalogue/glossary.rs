//! What today's reference data says of the names that a batch wrote.

use std::collections::HashMap;

use itertools::Itertools;
use seongbun_product::{BrandAlias, Brands};
use seongbun_proto::normalizer::v1::{Profile, ResolveResponse};
use seongbun_runtime::{Channel, Result};

use super::edition::{Edition, Entry, NameId};
use crate::names::profiles;

pub struct Glossary {
    pub reference_version: String,
    /// For each name of the edition. `None` if the reference data no longer has it.
    profiles: Vec<Option<Profile>>,
    pub brands: Brands,
    /// For each brand of the edition, all its folded spellings, with spaces between them.
    pub brand_spellings: HashMap<String, String>,
}

impl Glossary {
    /// `answer` is any answer of the reference version that is wanted.
    pub async fn of(
        normalizer: &Channel,
        edition: &Edition,
        answer: &ResolveResponse,
    ) -> Result<Self> {
        let alias = |alias: &seongbun_proto::normalizer::v1::BrandAlias| BrandAlias {
            spelling: alias.spelling.clone(),
            brand: alias.brand.clone(),
        };
        let brands = Brands::new(&answer.brand_aliases.iter().map(alias).collect_vec());
        let spellings = edition
            .brands
            .iter()
            .map(|brand| (brand.clone(), brands.spellings(brand).join(" ")));
        Ok(Self {
            reference_version: version_of(answer).to_owned(),
            profiles: profiles(normalizer, &edition.names.all).await?,
            brand_spellings: spellings.collect(),
            brands,
        })
    }

    pub fn profile(&self, name: NameId) -> Option<&Profile> {
        self.profiles[name as usize].as_ref()
    }

    pub fn profiles(&self) -> impl Iterator<Item = Option<&Profile>> {
        self.profiles.iter().map(Option::as_ref)
    }

    pub fn is_allergen(&self, name: NameId) -> bool {
        self.profile(name).is_some_and(|profile| profile.allergen)
    }

    /// Why an ingredient that an entry's formulas lack may be in it all the same.
    pub fn gap(&self, entry: &Entry) -> Option<&'static str> {
        if let Some(gap) = entry.gap {
            return Some(gap.describe());
        }
        let mut names = entry
            .formulas
            .iter()
            .flat_map(|formula| &formula.ingredients);
        let has_forgotten = names.any(|name| self.profile(*name).is_none());
        has_forgotten.then_some("today's reference data lacks one of its ingredients")
    }
}

pub fn version_of(answer: &ResolveResponse) -> &str {
    answer
        .reference
        .as_ref()
        .map_or("", |reference| &reference.version)
}
