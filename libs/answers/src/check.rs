//! What markets' lists say of a label.

use foldhash::HashSet;
use itertools::Itertools;
use seongbun_label::fold_name;
use seongbun_proto::normalizer::v1::{
    Declaration, Finding, LabelCheck, LabelText, MarketCheck, Outcome,
};
use seongbun_reference::{CHINESE_INVENTORY, Market, ProductType};

use crate::contents::{Contents, Occurrence};
use crate::finding::finding;
use crate::offsets::Text;
use crate::refusal::Refusal;
use crate::responder::Responder;

const DEFAULT_MARKETS: [Market; 2] = [Market::Korea, Market::Eu];
const FRAGRANCE: &str = "fragrance";

/// The markets and the type of product that labels are checked for.
pub struct CheckOptions {
    /// Each with the lists that are consulted.
    markets: Vec<(Market, Vec<String>)>,
    product_type: Option<ProductType>,
}

impl CheckOptions {
    /// One text may name several markets, with commas between them.
    pub fn new(
        responder: &Responder,
        markets: &[String],
        product_type: &str,
    ) -> Result<Self, Refusal> {
        let names = markets.iter().flat_map(|text| text.split(','));
        let mut markets: Vec<Market> = names
            .map(market)
            .process_results(|all| all.unique().collect())?;
        if markets.is_empty() {
            markets.extend(DEFAULT_MARKETS);
        }
        if !markets.iter().all(|market| can_check(responder, *market)) {
            let advice = "cn needs China's inventory (已使用化妆品原料目录), which may not be shipped: import its sheet";
            return Err(Refusal::Reference(advice.to_owned()));
        }
        let product_type = match fold_name(product_type).as_str() {
            "" => None,
            "leaveon" => Some(ProductType::LeaveOn),
            "rinseoff" => Some(ProductType::RinseOff),
            _ => {
                return Err(Refusal::Field(
                    "product_type",
                    "expected leave-on or rinse-off".to_owned(),
                ));
            }
        };
        Ok(Self::of(responder, markets, product_type))
    }

    /// The same for other reference data, without the markets that it cannot check.
    pub fn within(&self, responder: &Responder) -> Self {
        let markets = self.markets.iter().map(|(market, _)| *market);
        Self::of(
            responder,
            markets.filter(|market| can_check(responder, *market)),
            self.product_type,
        )
    }

    fn of(
        responder: &Responder,
        markets: impl IntoIterator<Item = Market>,
        product_type: Option<ProductType>,
    ) -> Self {
        let with_sources = |market| (market, responder.compiled.sources_of(market));
        Self {
            markets: markets.into_iter().map(with_sources).collect(),
            product_type,
        }
    }
}

fn can_check(responder: &Responder, market: Market) -> bool {
    market != Market::China
        || responder
            .compiled
            .lists()
            .iter()
            .any(|list| list.id == CHINESE_INVENTORY)
}

fn market(name: &str) -> Result<Market, Refusal> {
    match fold_name(name).as_str() {
        "kr" | "ko" | "korea" | "한국" => Ok(Market::Korea),
        "eu" | "europe" | "유럽" => Ok(Market::Eu),
        "cn" | "china" | "중국" => Ok(Market::China),
        _ => Err(Refusal::Field(
            "markets",
            format!("\"{name:.40}\" is none of kr, eu and cn"),
        )),
    }
}

impl Responder {
    pub fn check(&self, label: &LabelText, options: &CheckOptions) -> Result<LabelCheck, Refusal> {
        let reading = self.read_text(label)?;
        let contents = Contents::of(self, &label.text, &reading);
        Ok(LabelCheck {
            complete: reading.is_complete(),
            doubts: Text::new(&label.text).doubts(&reading),
            markets: self.check_contents(&contents, options),
            ..self.check_of(label)
        })
    }

    /// For a batch, where a bad label fails only itself.
    pub fn check_in_batch(&self, label: &LabelText, options: &CheckOptions) -> LabelCheck {
        self.check(label, options)
            .unwrap_or_else(|refusal| LabelCheck {
                error: refusal.to_string(),
                ..self.check_of(label)
            })
    }

    pub fn check_contents(&self, contents: &Contents, options: &CheckOptions) -> Vec<MarketCheck> {
        let check = |(market, sources): &(Market, Vec<String>)| {
            let findings = self.findings(contents, *market, options.product_type);
            let is_sure = contents.is_complete && !contents.occurrences.is_empty();
            let of_reading = if is_sure {
                Outcome::Clear
            } else {
                Outcome::NotSure
            };
            MarketCheck {
                market: market.id().to_owned(),
                outcome: findings
                    .iter()
                    .map(Finding::outcome)
                    .fold(of_reading, Outcome::min)
                    .into(),
                findings,
                allergens: self.declarations(contents, *market),
                sources: sources.clone(),
                notes: self.notes(contents, *market),
            }
        };
        options.markets.iter().map(check).collect()
    }

    fn check_of(&self, label: &LabelText) -> LabelCheck {
        LabelCheck {
            id: label.id.clone(),
            reference: Some(self.reference.clone()),
            ..LabelCheck::default()
        }
    }

    /// An ingredient that stands in several formulas has each entry once, at its gravest.
    fn findings(
        &self,
        contents: &Contents,
        market: Market,
        product_type: Option<ProductType>,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for found in &contents.occurrences {
            let standing = self.standing(found.entry, market);
            let comparison = standing
                .allowance
                .compare(found.concentration, product_type);
            for (place, ruling) in standing.rulings.iter().enumerate() {
                let finding = finding(self.compiled.name(found.entry), found, ruling, comparison);
                findings.extend(finding.map(|finding| ((found.entry, place), finding)));
            }
        }
        findings.sort_by_key(|(_, finding)| finding.outcome());
        let mut seen = HashSet::default();
        findings.retain(|(key, _)| seen.insert(*key));
        let mut findings: Vec<Finding> = findings.into_iter().map(|(_, finding)| finding).collect();
        for piece in contents.unknown.iter().unique_by(|piece| &piece.printed) {
            let rulings = self.compiled.rulings_on_unknown(&piece.printed, market);
            findings.extend(
                rulings
                    .iter()
                    .filter_map(|ruling| finding(&piece.printed, piece, ruling, None)),
            );
        }
        findings.sort_by_key(Finding::outcome);
        findings
    }

    fn declarations(&self, contents: &Contents, market: Market) -> Vec<Declaration> {
        let declaration = |found: &Occurrence| {
            let listed = self.standing(found.entry, market).allergen.as_ref()?;
            let entry = listed.entry();
            let name = self.name(found.entry);
            Some(Declaration {
                declare_as: entry.names.first().unwrap_or(&name).clone(),
                name,
                presence: found.presence.into(),
                entry: entry.entry.clone(),
                source: listed.list.source.clone(),
            })
        };
        let each_once = contents.occurrences.iter().unique_by(|found| found.entry);
        each_once.filter_map(declaration).collect()
    }

    fn notes(&self, contents: &Contents, market: Market) -> Vec<String> {
        if market == Market::China {
            let scope = "The inventory says only whether an ingredient is known in China, and not whether it is allowed.";
            return vec![scope.to_owned()];
        }
        let is_fragrant = |found: &Occurrence| {
            self.profile(found.entry)
                .families
                .iter()
                .any(|id| id == FRAGRANCE)
        };
        let hidden = "A fragrance may hold allergens that this label does not name. Each must be declared above \
            0.001% in a leave-on product, and above 0.01% in a rinse-off one.";
        let has_fragrance = contents.occurrences.iter().any(is_fragrant);
        Vec::from_iter(has_fragrance.then(|| hidden.to_owned()))
    }
}
