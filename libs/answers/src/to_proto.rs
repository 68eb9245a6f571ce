//! The libraries' values as messages.

use itertools::Itertools;
use seongbun_label::{self as label, DoubtKind, FormulaRole, MatchKind, Reading};
use seongbun_proto::normalizer::v1::{
    AnnexEntry, Bound, Cause, Concentration, Facts, Join, Kind, List, ListEntry, Listed, Match,
    Presence, Profile, Reason, Role, Structure,
};
use seongbun_reference::{
    self as reference, AnnexMatch, AnnexStatus, IMPORTED_ALLERGENS, JoinedBy, KOREAN_ALLERGENS,
    ListKind, Membership,
};

/// The entry of a family for what may or may not belong to it.
const POSSIBLE_MEMBER: &str = "possible";

/// Whether a list's entry holds for every grade and origin of its ingredients.
pub fn is_sure_member(is_conditional: bool, entry: &str) -> bool {
    !is_conditional && entry != POSSIBLE_MEMBER
}

pub fn facts(facts: reference::Facts) -> Facts {
    let on_list = |id: &str| facts.lists.iter().find(|listed| listed.list.id == id);
    let allergen = on_list(KOREAN_ALLERGENS).or_else(|| on_list(IMPORTED_ALLERGENS));
    let eu_annex = match facts.annex_status {
        AnnexStatus::Listed => Listed::Yes,
        AnnexStatus::NotListed => Listed::No,
        AnnexStatus::CannotTell => Listed::CannotTell,
    };
    Facts {
        allergen: if allergen.is_some() {
            Listed::Yes
        } else {
            Listed::No
        }
        .into(),
        allergen_source: allergen
            .map(|listed| listed.list.source.clone())
            .unwrap_or_default(),
        lists: facts.lists.iter().map(list_entry).collect(),
        kcia_code: facts.ingredient.code,
        english_name: facts.ingredient.english_name,
        inci_name: facts.ingredient.inci_name,
        cas_numbers: facts.ingredient.cas_numbers,
        functions: facts.ingredient.functions,
        eu_annex: eu_annex.into(),
        annex_entries: facts.annex_matches.into_iter().map(annex_entry).collect(),
    }
}

pub fn profile(
    name: String,
    (ingredient, lists): (reference::Ingredient, Vec<Membership>),
) -> Profile {
    let ids_of = |kinds: &[ListKind]| -> Vec<String> {
        let of_kind = lists
            .iter()
            .filter(|listed| kinds.contains(&listed.list.kind));
        of_kind
            .map(|listed| listed.list.id.clone())
            .dedup()
            .collect()
    };
    let families = ids_of(&[ListKind::Family, ListKind::UvFilters]);
    let is_conditional = |id: &&String| {
        let mut entries = lists.iter().filter(|listed| listed.list.id == **id);
        !entries.any(|listed| is_sure_member(listed.entry().conditional, &listed.entry().entry))
    };
    Profile {
        name,
        inci_name: ingredient.inci_name,
        functions: ingredient.functions,
        conditional_families: families.iter().filter(is_conditional).cloned().collect(),
        families,
        allergen_lists: ids_of(&[ListKind::Allergens]),
        regulations: ids_of(&[ListKind::Regulation]),
        allergen: lists
            .iter()
            .any(|listed| listed.list.id == KOREAN_ALLERGENS),
    }
}

pub fn role(role: FormulaRole) -> Role {
    match role {
        FormulaRole::Main => Role::Main,
        FormulaRole::Gift => Role::Gift,
        FormulaRole::Step => Role::Step,
        FormulaRole::Option => Role::Option,
    }
}

fn annex_entry(AnnexMatch { entry, joined_by }: AnnexMatch) -> AnnexEntry {
    let join = match joined_by {
        JoinedBy::Name => Join::Name,
        JoinedBy::CosingReference => Join::CosingReference,
        JoinedBy::ColourIndex => Join::ColourIndex,
        JoinedBy::CasNumber => Join::CasNumber,
    };
    AnnexEntry {
        annex: entry.annex,
        reference_number: entry.number,
        substance: entry.substance,
        product_types: entry.product_types,
        limit: entry.limit,
        conditions: entry.conditions,
        source: entry.source,
        join: join.into(),
    }
}

fn list_entry(listed: &Membership) -> ListEntry {
    ListEntry {
        list: listed.list.id.clone(),
        kind: list_kind(listed.list.kind).into(),
        entry: listed.entry().entry.clone(),
        source: listed.list.source.clone(),
        limit: listed.entry().limit.clone(),
        conditional: listed.entry().conditional,
    }
}

pub fn list(list: &reference::List) -> List {
    List {
        id: list.id.clone(),
        kind: list_kind(list.kind).into(),
        title: list.title.clone(),
        title_ko: list.title_ko.clone(),
        also_called: list.also_called.clone(),
        source: list.source.clone(),
    }
}

fn list_kind(kind: ListKind) -> Kind {
    match kind {
        ListKind::Allergens => Kind::Allergens,
        ListKind::Regulation => Kind::Regulation,
        ListKind::Family => Kind::Family,
        ListKind::UvFilters => Kind::UvFilters,
        ListKind::Inventory => Kind::Inventory,
    }
}

pub fn concentration(amount: label::Concentration) -> Concentration {
    let bound = match amount.bound {
        None => Bound::Unspecified,
        Some(label::Bound::Below) => Bound::Below,
        Some(label::Bound::AtMost) => Bound::AtMost,
        Some(label::Bound::AtLeast) => Bound::AtLeast,
        Some(label::Bound::Above) => Bound::Above,
    };
    Concentration {
        value: amount.value,
        unit: amount.unit.into(),
        bound: bound.into(),
    }
}

pub fn structure(reading: &Reading) -> Structure {
    match reading.structure() {
        label::Structure::Empty => Structure::Empty,
        label::Structure::Single => Structure::Single,
        label::Structure::Bundle => Structure::Bundle,
        label::Structure::HiddenBundle => Structure::HiddenBundle,
    }
}

pub fn match_kind(kind: MatchKind) -> Match {
    match kind {
        MatchKind::Exact => Match::Exact,
        MatchKind::FormerName => Match::FormerName,
        MatchKind::Custom => Match::Custom,
        MatchKind::Synonym => Match::Synonym,
        MatchKind::Corrected => Match::Corrected,
    }
}

pub fn reason(reason: label::Reason) -> Reason {
    match reason {
        label::Reason::Header => Reason::Header,
        label::Reason::Concentration => Reason::Concentration,
        label::Reason::Annotation => Reason::Annotation,
        label::Reason::Code => Reason::Code,
        label::Reason::Footnote => Reason::Footnote,
        label::Reason::FreeFrom => Reason::FreeFrom,
        label::Reason::Prose => Reason::Prose,
        label::Reason::Repeat => Reason::Repeat,
    }
}

pub fn cause(kind: DoubtKind) -> Cause {
    match kind {
        DoubtKind::UnknownPiece => Cause::UnknownPiece,
        DoubtKind::NoMainFormula => Cause::NoMainFormula,
        DoubtKind::CutOff => Cause::CutOff,
        DoubtKind::KeyIngredientsOnly => Cause::KeyIngredientsOnly,
        DoubtKind::MentionedOutside => Cause::MentionedOutside,
        DoubtKind::WeakMainFormula => Cause::WeakMainFormula,
        DoubtKind::ListSetAside => Cause::ListSetAside,
        DoubtKind::UnclearDenial => Cause::UnclearDenial,
        _ => Cause::Unspecified,
    }
}

pub fn presence(presence: reference::Presence) -> Presence {
    match presence {
        reference::Presence::MainFormula => Presence::MainFormula,
        reference::Presence::OtherFormula => Presence::OtherFormula,
        reference::Presence::Mentioned => Presence::Mentioned,
    }
}
