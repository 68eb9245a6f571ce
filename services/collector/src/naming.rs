//! Which ingredients and families a keyword names.
//! The normalizer knows the names, and this asks it about each run of words.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;
use seongbun_product::folded;
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::{
    GetListsRequest, Ingredient, Match, NormalizeBatchRequest, NormalizeRequest, NormalizeResponse,
};
use seongbun_runtime::{Channel, Context, MAX_REPLY_BYTES, Result, retried};
use serde::Deserialize;

const LONGEST_NAME: usize = 4;
const PHRASES_PER_CALL: usize = 1000;

#[derive(Deserialize)]
struct Words {
    endings: Vec<String>,
    short_names: Vec<String>,
    everyday: Vec<String>,
    everyday_families: Vec<String>,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/rules/keyword_words.toml"))
        .expect("keyword_words.toml is valid")
});

fn is_everyday(text: &str) -> bool {
    let listed = |words: &[String]| words.iter().any(|word| word == text);
    listed(&WORDS.everyday) || (text.chars().count() <= 2 && !listed(&WORDS.short_names))
}

fn words(keyword: &str) -> Vec<&str> {
    let words = keyword
        .split(|letter: char| letter.is_whitespace() || "#&+·'\"“”‘’?!:()[]".contains(letter));
    words
        .map(|word| word.trim_matches([',', '.', '…']))
        .filter(|word| !word.is_empty())
        .collect()
}

/// The texts that a run of words may be a name as: itself, and without an ending.
fn phrases(words: &[&str]) -> impl Iterator<Item = String> + use<> {
    let phrase = words.join(" ");
    let stem = WORDS
        .endings
        .iter()
        .find_map(|ending| phrase.strip_suffix(ending.as_str()))
        .map(|stem| stem.trim().to_owned());
    [Some(phrase), stem].into_iter().flatten()
}

/// What a keyword names.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Named {
    /// An ingredient's standard name, or a family's Korean title.
    pub name: String,
    /// A family's id.
    pub family: Option<String>,
}

/// What each keyword names. The longest run of words wins.
pub async fn names_in<'a>(
    normalizer: &Channel,
    keywords: Vec<&'a str>,
) -> Result<HashMap<&'a str, Vec<Named>>> {
    let asked = keywords
        .iter()
        .copied()
        .flat_map(all_phrases)
        .unique()
        .collect_vec();
    let families = families(normalizer).await.context("the normalizer")?;
    let mut known = HashMap::new();
    for phrase in &asked {
        known.extend(
            families
                .get(&folded(phrase))
                .map(|family| (phrase.clone(), family.clone())),
        );
    }
    let asked = asked
        .into_iter()
        .filter(|phrase| !is_everyday(phrase))
        .collect_vec();
    for phrases in asked.chunks(PHRASES_PER_CALL) {
        let answers = retried(|| read(normalizer, phrases))
            .await
            .context("the normalizer")?;
        for (phrase, ingredient) in answers.into_iter().filter_map(ingredient_of) {
            // 레티놀 is an ingredient, although people call its family so too.
            if ingredient.r#match() == Match::Exact || !known.contains_key(&phrase) {
                known.insert(
                    phrase,
                    Named {
                        name: ingredient.name,
                        family: None,
                    },
                );
            }
        }
    }
    Ok(keywords
        .into_iter()
        .map(|keyword| (keyword, longest_runs(keyword, &known)))
        .collect())
}

fn all_phrases(keyword: &str) -> Vec<String> {
    let words = words(keyword);
    let runs = (1..=LONGEST_NAME).flat_map(|length| words.windows(length));
    runs.flat_map(phrases).collect()
}

/// By their folded spellings.
async fn families(normalizer: &Channel) -> Result<HashMap<String, Named>> {
    let fetch = || async {
        let mut client = NormalizerServiceClient::new(normalizer.clone());
        Ok(client
            .get_lists(GetListsRequest {})
            .await?
            .into_inner()
            .lists)
    };
    let is_everyday = |spelling: &str| {
        let mut everyday = WORDS.everyday.iter().chain(&WORDS.everyday_families);
        spelling.chars().count() < 2 || everyday.any(|word| folded(word) == spelling)
    };
    let mut families = HashMap::new();
    for list in retried(fetch).await?.iter().filter(|list| list.is_family()) {
        let title = if list.title_ko.is_empty() {
            &list.title
        } else {
            &list.title_ko
        };
        let family = Named {
            name: title.clone(),
            family: Some(list.id.clone()),
        };
        let spellings = list
            .spellings()
            .map(folded)
            .filter(|spelling| !is_everyday(spelling));
        families.extend(spellings.map(|spelling| (spelling, family.clone())));
    }
    Ok(families)
}

async fn read(normalizer: &Channel, phrases: &[String]) -> Result<Vec<NormalizeResponse>> {
    let label = |text: &String| NormalizeRequest {
        text: text.clone(),
        id: text.clone(),
        omit_facts: true,
        ..NormalizeRequest::default()
    };
    let request = NormalizeBatchRequest {
        labels: phrases.iter().map(label).collect(),
        ..Default::default()
    };
    let mut client =
        NormalizerServiceClient::new(normalizer.clone()).max_decoding_message_size(MAX_REPLY_BYTES);
    Ok(client.normalize_batch(request).await?.into_inner().results)
}

/// The whole phrase must be the name. Out of a label, a near miss is another word and not a typo.
fn ingredient_of(answer: NormalizeResponse) -> Option<(String, Ingredient)> {
    let ingredient = answer.ingredients.into_iter().exactly_one().ok()?;
    let counts = ingredient.text == answer.id
        && ingredient.r#match() != Match::Corrected
        && !is_everyday(&ingredient.name);
    counts.then_some((answer.id, ingredient))
}

fn longest_runs(keyword: &str, known: &HashMap<String, Named>) -> Vec<Named> {
    let words = words(keyword);
    let mut place = 0;
    let mut found = Vec::new();
    while place < words.len() {
        let name_of = |length: usize| {
            let named =
                phrases(words.get(place..place + length)?).find_map(|phrase| known.get(&phrase))?;
            Some((length, named))
        };
        let longest = (1..=LONGEST_NAME).rev().find_map(name_of);
        found.extend(longest.map(|(_, named)| named.clone()));
        place += longest.map_or(1, |(length, _)| length);
    }
    found.into_iter().unique().collect()
}
