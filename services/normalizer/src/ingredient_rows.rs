//! Ingredient lists, CosIng and the annexes, to and from rows of the lake's tables.

use seongbun_reference::files::{self, ListedIngredient};
use seongbun_reference::{AnnexEntry, CosingName};
use seongbun_tables::{self as tables, Cosing, Ingredient};

pub fn ingredient_row(listed: ListedIngredient) -> Ingredient {
    Ingredient {
        ingredient_code: listed.code,
        std_name_ko: listed.name,
        std_name_en: listed.english_name,
        old_name_ko: listed.former_names,
        old_name_en: listed.former_english_names,
        kcia_cas_no: listed.cas_numbers,
        canonical_inci_name: listed.inci_name,
        function_names: listed.functions,
        cosmetic_restriction: listed.restriction,
        other_restrictions: listed.other_restrictions,
        status: listed.status,
    }
}

pub fn listed_ingredient(row: Ingredient) -> ListedIngredient {
    ListedIngredient {
        code: row.ingredient_code,
        name: row.std_name_ko,
        english_name: row.std_name_en,
        former_names: row.old_name_ko,
        former_english_names: row.old_name_en,
        cas_numbers: row.kcia_cas_no,
        inci_name: row.canonical_inci_name,
        functions: row.function_names,
        restriction: row.cosmetic_restriction,
        other_restrictions: row.other_restrictions,
        status: row.status,
    }
}

pub fn cosing_row(name: CosingName) -> Cosing {
    Cosing {
        inci_name: name.inci_name,
        functions: name.functions,
    }
}

pub fn cosing_name(row: Cosing) -> CosingName {
    CosingName {
        inci_name: row.inci_name,
        functions: row.functions,
        ..CosingName::default()
    }
}

pub fn annex_row(entry: AnnexEntry) -> tables::AnnexEntry {
    tables::AnnexEntry {
        annex: entry.annex,
        reference_number: entry.number,
        substance: entry.substance,
        names: entry.names,
        cas_numbers: entry.cas_numbers,
        product_types: entry.product_types,
        maximum: entry.limit,
        conditions: entry.conditions,
        source: entry.source,
    }
}

pub fn annex_entry(row: tables::AnnexEntry) -> AnnexEntry {
    AnnexEntry {
        annex: row.annex,
        number: row.reference_number,
        substance: row.substance,
        names: row.names,
        cas_numbers: row.cas_numbers,
        product_types: row.product_types,
        limit: row.maximum,
        conditions: row.conditions,
        source: row.source,
    }
    .with_columns_in_place()
}

pub fn allergen_row(allergen: files::Allergen) -> tables::Allergen {
    tables::Allergen {
        name_ko: allergen.name,
        inci_name: allergen.inci_name,
    }
}
