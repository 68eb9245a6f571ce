//! The ingredients and families that a question names, and whether a product has them.

use itertools::Itertools;
use seongbun_product::split_names;
use seongbun_proto::dq_api::v1::Term;
use seongbun_proto::normalizer::v1::{Meaning, Profile, ResolveRequest, ResolveResponse};
use seongbun_runtime::{Channel, Error, Result, some_of};

use super::cache::View;
use super::edition::{Entry, NameId};
use crate::limits::short;
use crate::names::{Fit, resolve};

const MOST_TERMS: usize = 1000;
const UNKNOWN_SHOWN: usize = 10;

/// Resolves what a person typed. One text may have several names, with commas between them.
pub async fn meanings(
    normalizer: &Channel,
    field: &'static str,
    texts: &[String],
) -> Result<ResolveResponse> {
    let ask = async |names: Vec<String>| {
        if names.len() > MOST_TERMS {
            return Err(Error::field(
                field,
                format!("give at most {MOST_TERMS} names"),
            ));
        }
        resolve(
            normalizer,
            ResolveRequest {
                names,
                stored: false,
            },
        )
        .await
    };
    let texts = texts
        .iter()
        .map(|text| short(field, text).map(str::to_owned));
    let mut answer = ask(texts.try_collect()?).await?;
    if !answer.meanings.iter().all(Meaning::is_known) {
        let parts = answer.meanings.iter().flat_map(|meaning| {
            if meaning.is_known() {
                vec![meaning.text.clone()]
            } else {
                split_names(&meaning.text)
            }
        });
        answer = ask(parts.collect()).await?;
    }

    let unknown: Vec<String> = answer
        .meanings
        .iter()
        .filter(|meaning| !meaning.is_known())
        .map(Meaning::complaint)
        .collect();
    if !unknown.is_empty() {
        return Err(Error::field(field, some_of(&unknown, UNKNOWN_SHOWN)));
    }
    Ok(answer)
}

pub fn term(meaning: &Meaning) -> Term {
    Term {
        text: meaning.text.clone(),
        ingredients: meaning
            .ingredients
            .iter()
            .map(|profile| profile.name.clone())
            .collect(),
        list: meaning
            .list
            .as_ref()
            .map(|list| list.id.clone())
            .unwrap_or_default(),
    }
}

/// Whether a product has something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Yes,
    No,
    Maybe(Doubt),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    Related(NameId),
    InGift(NameId),
    Mentioned(NameId),
    Gap(&'static str),
}

impl Doubt {
    pub fn describe(self, view: &View) -> String {
        let name = |id| view.edition.name(id);
        match self {
            Self::Related(id) => format!("it has {}, which the name may mean too", name(id)),
            Self::InGift(id) => format!("a gift or a sister product on its label has {}", name(id)),
            Self::Mentioned(id) => format!("its label may mean or mentions {}", name(id)),
            Self::Gap(cause) => cause.to_owned(),
        }
    }
}

/// For each name of an edition, how it stands to one name or to any of several.
pub struct Test(Vec<Fit>);

impl Test {
    pub fn any_of(meanings: &[Meaning], view: &View) -> Self {
        let best = |profile: &Profile| {
            meanings
                .iter()
                .map(|meaning| Fit::of(meaning, profile))
                .max()
        };
        Self(
            view.glossary
                .profiles()
                .map(|profile| profile.and_then(best).unwrap_or(Fit::Other))
                .collect(),
        )
    }

    pub fn only(name: NameId, view: &View) -> Self {
        let mut fits = vec![Fit::Other; view.edition.names.all.len()];
        fits[name as usize] = Fit::Meant;
        Self(fits)
    }

    pub fn means(&self, name: NameId) -> bool {
        self.0[name as usize] == Fit::Meant
    }

    /// It is absent only if every listing was wholly read, and none has it or speaks of it.
    pub fn presence(&self, entry: &Entry, view: &View) -> Presence {
        let may_mean = |name: &&NameId| self.0[**name as usize] != Fit::Other;
        let mut doubt = None;
        for formula in &entry.formulas {
            for &name in formula.ingredients.iter().filter(may_mean) {
                if formula.is_gift {
                    doubt.get_or_insert(Doubt::InGift(name));
                } else if self.means(name) {
                    return Presence::Yes;
                } else {
                    doubt.get_or_insert(Doubt::Related(name));
                }
            }
            if let Some(&name) = formula.possible.iter().find(may_mean) {
                doubt.get_or_insert(Doubt::Mentioned(name));
            }
        }
        let doubt = doubt.or_else(|| view.glossary.gap(entry).map(Doubt::Gap));
        doubt.map_or(Presence::No, Presence::Maybe)
    }
}
