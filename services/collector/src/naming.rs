//! Which ingredients a keyword names.
//! The normalizer knows the names, and this asks it about each run of words.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::{
    Match, NormalizeBatchRequest, NormalizeRequest, NormalizeResponse,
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
    [Some(phrase), stem]
        .into_iter()
        .flatten()
        .filter(|phrase| !is_everyday(phrase))
}

/// The whole phrase must be the name. Out of a label, a near miss is another word and not a typo.
fn named(answer: NormalizeResponse) -> Option<(String, String)> {
    let ingredient = answer.ingredients.into_iter().exactly_one().ok()?;
    let counts = ingredient.text == answer.id
        && ingredient.r#match() != Match::Corrected
        && !is_everyday(&ingredient.name);
    counts.then_some((answer.id, ingredient.name))
}

/// The standard names that each keyword has. The longest run of words wins.
pub async fn ingredients<'a>(
    normalizer: &Channel,
    keywords: Vec<&'a str>,
) -> Result<HashMap<&'a str, Vec<String>>> {
    let runs = |keyword: &str| {
        (1..=LONGEST_NAME)
            .flat_map(|length| {
                words(keyword)
                    .windows(length)
                    .flat_map(phrases)
                    .collect_vec()
            })
            .collect_vec()
    };
    let asked = keywords
        .iter()
        .copied()
        .flat_map(runs)
        .unique()
        .collect_vec();
    let mut names = HashMap::new();
    for phrases in asked.chunks(PHRASES_PER_CALL) {
        let answers = retried(|| async {
            let label = |text: &String| NormalizeRequest {
                text: text.clone(),
                id: text.clone(),
                ..NormalizeRequest::default()
            };
            let request = NormalizeBatchRequest {
                labels: phrases.iter().map(label).collect(),
                ..Default::default()
            };
            let mut client = NormalizerServiceClient::new(normalizer.clone())
                .max_decoding_message_size(MAX_REPLY_BYTES);
            Ok(client.normalize_batch(request).await?.into_inner().results)
        });
        names.extend(
            answers
                .await
                .context("the normalizer")?
                .into_iter()
                .filter_map(named),
        );
    }
    let read = |keyword: &'a str| {
        let words = words(keyword);
        let mut place = 0;
        let mut found = Vec::new();
        while place < words.len() {
            let name_of = |length: usize| {
                Some((
                    length,
                    phrases(words.get(place..place + length)?)
                        .find_map(|phrase| names.get(&phrase))?,
                ))
            };
            let longest = (1..=LONGEST_NAME).rev().find_map(name_of);
            found.extend(longest.map(|(_, name)| name.clone()));
            place += longest.map_or(1, |(length, _)| length);
        }
        (keyword, found.into_iter().unique().collect())
    };
    Ok(keywords.into_iter().map(read).collect())
}
