//! What other reference data would do: to the lists' sizes, and to the products in Silver.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use seongbun_answers::Responder;
use seongbun_label::{Label, Reading};
use seongbun_lake::{Lake, Table, row};
use seongbun_proto::normalizer::v1::Effect;
use seongbun_reference::{LabelAllergen, Membership, Presence};
use seongbun_runtime::{Kind, Result, blocking, count, some_of, thousands};
use seongbun_tables::{CURRENT, Text};

use crate::cache::Version;
use crate::content::{Content, Sources};
use crate::sizes;

/// A shorter list may halve without a word.
const LONG_LIST: usize = 10;
const ALLERGENS_SHOWN: usize = 10;

row! {
    pub struct Labelled {
        product_id: String,
        product_brand: Text,
        product_name_raw: Text,
        product_ingredients_raw: Text,
    }
}

impl Labelled {
    pub fn read_with(&self, responder: &Responder) -> Option<Reading> {
        let label = Label {
            text: self.product_ingredients_raw.as_deref()?,
            title: self.product_name_raw.as_deref().unwrap_or_default(),
            brand: self.product_brand.as_deref().unwrap_or_default(),
        };
        responder.compiled.read(label).ok()
    }
}

/// Tables that another tool has broken cannot be compared with, and must not keep out what mends them.
pub async fn of(lake: &Lake, before: &Sources, after: Content) -> Result<Effect> {
    let before = match before.read().await {
        Err(error) if error.kind == Kind::Refused => return Ok(Effect::default()),
        other => other?,
    };
    let versions = blocking(move || Ok([Version::new(before)?, Version::new(after)?])).await?;
    between(lake, versions).await
}

pub async fn between(lake: &Lake, [before, after]: [Arc<Version>; 2]) -> Result<Effect> {
    let current = lake.load(&CURRENT).await?;
    let current = current.filter(|table| table.head().is_some());
    let contents = [before.content.clone(), after.content.clone()];
    let has_products = current.is_some();
    let mut effect = blocking(move || Ok(of_sizes(&contents, has_products))).await?;
    if let Some(current) = current
        && let (Ok(before), after) = futures::join!(before.responder(), after.responder())
    {
        let tally = on_products(&current, [before, after?]).await?;
        effect.products_changed = tally.products_changed;
        effect.dangers.extend(tally.danger());
        effect.allergens_lost = tally.allergens_lost;
    }
    Ok(effect)
}

/// A lake that has no products yet may take any list in place of a built-in one.
fn of_sizes([before, after]: &[Arc<Content>; 2], has_products: bool) -> Effect {
    let before = sizes::of(before);
    let after = sizes::of(after);
    let mut effect = Effect::default();
    for name in before.keys().merge(after.keys()).dedup() {
        let [old, new] =
            [&before, &after].map(|sizes| sizes.get(name).copied().unwrap_or_default());
        if old.entries == new.entries {
            continue;
        }
        let [from, to] = [old, new].map(|size| thousands(count(size.entries)));
        effect
            .sizes
            .push(format!("{name} from {from} to {to} entries"));
        let halves = old.entries >= LONG_LIST && new.entries * 2 <= old.entries;
        if halves && (has_products || !old.is_built_in) {
            effect
                .dangers
                .push(format!("{name} shrinks from {from} to {to} entries"));
        }
    }
    effect
}

#[derive(Default)]
struct Tally {
    products_changed: u32,
    products_losing: u32,
    allergens_lost: BTreeMap<String, u32>,
}

impl Tally {
    fn danger(&self) -> Option<String> {
        let lost = self.allergens_lost.iter();
        let lost = lost.sorted_by_key(|(_, products)| Reverse(**products));
        let lost = lost.map(|(name, products)| format!("{name} {}", thousands(*products)));
        (self.products_losing > 0).then(|| {
            format!(
                "{} live products lose an allergen ({})",
                thousands(self.products_losing),
                some_of(&lost.collect_vec(), ALLERGENS_SHOWN)
            )
        })
    }
}

async fn on_products(current: &Table, [before, after]: [Arc<Responder>; 2]) -> Result<Tally> {
    let add = move |tally: &mut Tally, product: Labelled| {
        let (Some(old), Some(new)) = (product.read_with(&before), product.read_with(&after)) else {
            return;
        };
        tally.products_changed += u32::from(main_names(&before, &old) != main_names(&after, &new));
        let lost = lost(allergens(&before, &old), &allergens(&after, &new));
        tally.products_losing += u32::from(!lost.is_empty());
        for name in lost.iter().map(|listed| listed.name).unique() {
            *tally.allergens_lost.entry(name.to_owned()).or_default() += 1;
        }
    };
    current.scan().fold(Tally::default(), add).await
}

pub fn main_names<'a>(responder: &'a Responder, reading: &Reading) -> Vec<&'a str> {
    let items = reading
        .main_formula()
        .into_iter()
        .flat_map(|main| &main.ingredients);
    items
        .map(|item| responder.compiled.name(item.entry))
        .collect()
}

/// An allergen of a label, on one list.
struct Listed<'a> {
    name: &'a str,
    membership: &'a Membership,
    /// It is in a formula, and not only named somewhere.
    is_certain: bool,
}

impl Listed<'_> {
    fn is_as_sure_as(&self, other: &Listed<'_>) -> bool {
        self.is_certain >= other.is_certain && self.membership.list.id == other.membership.list.id
    }

    fn has_the_entry_of(&self, other: &Listed<'_>) -> bool {
        let entry = &self.membership.entry().entry;
        !entry.is_empty() && *entry == other.membership.entry().entry
    }
}

/// Another ingredient list may name an allergen otherwise, so a new name under its entry stands for
/// it. A name that the label had before does not: one entry may cover many oils.
fn lost<'a>(mut before: Vec<Listed<'a>>, after: &[Listed<'_>]) -> Vec<Listed<'a>> {
    let old_names: Vec<&str> = before.iter().map(|old| old.name).collect();
    before.retain(|old| {
        let stands_for_it = |new: &Listed<'_>| {
            let is_renamed = !old_names.contains(&new.name) && new.has_the_entry_of(old);
            new.is_as_sure_as(old) && (new.name == old.name || is_renamed)
        };
        !after.iter().any(stands_for_it)
    });
    before
}

fn allergens<'a>(responder: &'a Responder, reading: &Reading) -> Vec<Listed<'a>> {
    let compiled = &responder.compiled;
    let on_lists = |found: LabelAllergen| {
        let lists = compiled.allergen_lists(found.entry).iter();
        lists.map(move |membership| Listed {
            name: compiled.name(found.entry),
            membership,
            is_certain: found.presence != Presence::Mentioned,
        })
    };
    compiled
        .allergens(reading)
        .into_iter()
        .flat_map(on_lists)
        .collect()
}

/// For the history.
pub fn in_words(effect: &Effect) -> String {
    let products = format!(
        "{} live products read otherwise",
        thousands(effect.products_changed)
    );
    let losses = effect
        .dangers
        .last()
        .filter(|_| !effect.allergens_lost.is_empty());
    effect
        .sizes
        .iter()
        .chain([&products])
        .chain(losses)
        .join("; ")
}
