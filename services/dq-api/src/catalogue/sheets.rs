//! Each answer as a table, for the routes' and the command's CSV and .xlsx files.

use seongbun_proto::dq_api::v1::{
    Comparison, Found, IngredientReport, Item, Movement, Place, Reformulation, Reformulations,
    Rising, Similar,
};
use seongbun_sheet::Cell;

/// A row, as its columns' names with their cells.
type Row = Vec<(&'static str, Cell)>;

pub trait Sheet {
    /// The header, and then the rows.
    fn sheet(&self) -> Vec<Vec<Cell>>;
}

/// A blank row gives the header, so that a table with no rows has one too.
fn table<T>(
    blank: T,
    items: impl IntoIterator<Item = T>,
    row: impl Fn(T) -> Row,
) -> Vec<Vec<Cell>> {
    let header = row(blank).into_iter().map(|(name, _)| text(name)).collect();
    let cells = |item| row(item).into_iter().map(|(_, cell)| cell).collect();
    [header]
        .into_iter()
        .chain(items.into_iter().map(cells))
        .collect()
}

fn text(value: impl ToString) -> Cell {
    Cell::Text(value.to_string())
}

fn list(items: &[String]) -> Cell {
    Cell::Text(items.join(" | "))
}

fn number(value: Option<impl Into<f64>>) -> Cell {
    value.map_or(text(""), |value| Cell::Number(value.into()))
}

fn item_row(item: &Item) -> Row {
    vec![
        ("product_brand", text(&item.product_brand)),
        ("product_name", text(&item.product_name)),
        ("category", text(&item.category)),
        ("kind", text(&item.kind)),
        ("lowest_price", number(item.lowest_price)),
        ("unit_price", number(item.unit_price)),
        ("unit", text(&item.unit)),
        ("currency", text(&item.currency)),
        ("rating", number(item.rating)),
        ("label_complete", text(item.label_complete)),
        ("has_variants", text(item.has_variants)),
        ("allergens", list(&item.allergens)),
        ("goods_no", text(&item.goods_no)),
        (
            "url",
            text(item.offers.first().map_or("", |offer| &offer.url)),
        ),
        ("product_id", text(&item.product_id)),
    ]
}

impl Sheet for Found {
    fn sheet(&self) -> Vec<Vec<Cell>> {
        table(
            &Item::default(),
            self.products.iter().chain(&self.doubtful),
            |item| {
                let verdict = if item.doubts.is_empty() {
                    "yes"
                } else {
                    "doubtful"
                };
                let first = vec![("matches", text(verdict)), ("doubts", list(&item.doubts))];
                [first, item_row(item)].concat()
            },
        )
    }
}

impl Sheet for Similar {
    fn sheet(&self) -> Vec<Vec<Cell>> {
        table(&Default::default(), &self.products, |neighbour| {
            let mut row = vec![("similarity", Cell::Number(neighbour.similarity))];
            row.extend(item_row(&neighbour.product.clone().unwrap_or_default()));
            row.extend([
                ("adds", list(&neighbour.adds)),
                ("lacks", list(&neighbour.lacks)),
            ]);
            row
        })
    }
}

impl Sheet for Comparison {
    fn sheet(&self) -> Vec<Vec<Cell>> {
        let [first, second] =
            [&self.a, &self.b].map(|item| item.as_ref().map_or("", |item| &item.product_name));
        table(&Default::default(), &self.ingredients, |ingredient| {
            let [a, b]: [Place; 2] =
                [&ingredient.a, &ingredient.b].map(|place| place.clone().unwrap_or_default());
            vec![
                ("ingredient", text(&ingredient.name)),
                ("allergen", text(ingredient.allergen)),
                ("in_a", text(a.presence)),
                ("position_a", number(a.position)),
                ("amount_a", text(a.amount)),
                ("in_b", text(b.presence)),
                ("position_b", number(b.position)),
                ("amount_b", text(b.amount)),
                ("product_a", text(first)),
                ("product_b", text(second)),
            ]
        })
    }
}

impl Sheet for IngredientReport {
    fn sheet(&self) -> Vec<Vec<Cell>> {
        table(&Default::default(), &self.shares, |share| {
            vec![
                ("batch_date", text(&share.batch_date)),
                ("category", text(&share.category)),
                ("products", number(Some(share.products))),
                ("category_products", number(Some(share.category_products))),
                ("share", Cell::Number(share.share)),
            ]
        })
    }
}

impl Sheet for Rising {
    fn sheet(&self) -> Vec<Vec<Cell>> {
        let movements = self.rising.iter().chain(self.falling.iter().rev());
        table(&Movement::default(), movements, |movement| {
            vec![
                ("name", text(&movement.name)),
                ("change", Cell::Number(movement.change)),
                ("share_before", Cell::Number(movement.share_before)),
                ("share_after", Cell::Number(movement.share_after)),
                ("products_before", number(Some(movement.products_before))),
                ("products_after", number(Some(movement.products_after))),
            ]
        })
    }
}

impl Sheet for Reformulations {
    fn sheet(&self) -> Vec<Vec<Cell>> {
        table(&Reformulation::default(), &self.products, |change| {
            vec![
                ("product_brand", text(&change.product_brand)),
                ("product_name", text(&change.product_name)),
                ("former_name", text(&change.former_name)),
                ("allergens_added", list(&change.allergens_added)),
                ("other_allergens_added", list(&change.other_allergens_added)),
                ("ingredients_added", list(&change.ingredients_added)),
                ("ingredients_removed", list(&change.ingredients_removed)),
                ("cause", text(&change.cause)),
                (
                    "label_complete",
                    change.label_complete.map_or(text(""), text),
                ),
                ("goods_no", text(&change.goods_no)),
                ("product_id", text(&change.product_id)),
            ]
        })
    }
}
