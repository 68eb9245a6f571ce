//! A market's findings, for a person.

use console::truncate_str;
use itertools::Itertools;
use seongbun_proto::normalizer::v1::{Declaration, Finding, MarketCheck, Outcome, Presence};

/// A chemical name may fill a screen. JSON has all of it.
const SUBSTANCE_WIDTH: usize = 100;

/// For each market, after its id.
pub const COLUMNS: [&str; 6] = [
    "outcome",
    "prohibited",
    "over_limit",
    "to_review",
    "restricted",
    "allergens",
];

pub fn columns<'a>(markets: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let pairs = markets
        .into_iter()
        .flat_map(|market| COLUMNS.map(|column| format!("{market}_{column}")));
    pairs.collect()
}

/// Those under [`COLUMNS`].
pub fn cells(check: &MarketCheck) -> [String; COLUMNS.len()] {
    let with = |outcome| {
        check
            .findings
            .iter()
            .filter(|finding| finding.outcome() == outcome)
            .map(line)
            .join("\n")
    };
    [
        check.outcome().word(),
        with(Outcome::Prohibited),
        with(Outcome::OverLimit),
        with(Outcome::Review),
        with(Outcome::Restricted),
        check.allergens.iter().map(allergen).join(" | "),
    ]
}

/// Such as `페녹시에탄올 2%: the stated amount is over the limit (V/29, limit 1.0%; its source)`.
pub fn line(finding: &Finding) -> String {
    let citation = [entry(finding), finding.source.clone()];
    let citation = citation.iter().filter(|part| !part.is_empty()).join("; ");
    format!("{}: {} ({citation})", ingredient(finding), finding.reason)
}

/// With its amount, and where it stands unless that is the main formula.
pub fn ingredient(finding: &Finding) -> String {
    let amount = finding
        .concentration
        .as_ref()
        .map(|amount| format!(" {} {}", amount.value, amount.unit_with_bound()));
    format!(
        "{}{}{}",
        finding.name,
        amount.unwrap_or_default(),
        place(finding.presence())
    )
}

pub fn entry(finding: &Finding) -> String {
    let limit = (!finding.limit.is_empty()).then(|| format!("limit {}", finding.limit));
    let substance = (finding.outcome() != Outcome::Restricted)
        .then(|| truncate_str(&finding.substance, SUBSTANCE_WIDTH, "…").into_owned());
    let parts = [
        Some(finding.entry.clone()),
        substance,
        limit,
        Some(finding.product_types.clone()),
    ];
    let parts = parts.into_iter().flatten().filter(|part| !part.is_empty());
    parts
        .map(|part| part.split_whitespace().join(" "))
        .join(", ")
}

pub fn allergen(allergen: &Declaration) -> String {
    format!("{}{}", allergen.declare_as, place(allergen.presence()))
}

fn place(presence: Presence) -> String {
    match presence {
        Presence::MainFormula => String::new(),
        elsewhere => format!(" ({})", elsewhere.word()),
    }
}
