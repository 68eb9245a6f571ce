// The rows behind a batch: products, rejections, changes and unknown pieces, and one product over time.

import { api, card, figure, filters, h, href, link, pager, soft, table, tag } from "./parts.js";

const ERROR_TYPES = [
  "INCOMPLETE_DATA_REJECTED", "OPTION_BUNDLE_REJECTED", "INVALID_METADATA_REJECTED", "HETEROGENEOUS_BUNDLE_REJECTED",
  "HIDDEN_BUNDLE_REJECTED", "DUPLICATE_PRODUCT_REJECTED", "UNMAPPED_RESIDUAL",
];
const DATE = ["batch_date", "Batch (empty for the newest)", "date"];
const SEARCH = ["search", "Brand, name or number"];

const ingredient = (name, tone = "", sign = "") => h("a", { class: `tag ${tone}`, href: href("products", { ingredient: name }) }, sign, name);
const difference = (added, removed) => [added.map((name) => ingredient(name, "good", "+ ")), removed.map((name) => ingredient(name, "bad", "− "))];
const named = (row) => [link("product", { product_id: row.product_id }, row.product_name), soft(`${row.product_brand} · ${row.goods_no}`)];
const caveats = (row) => [
  row.label_complete !== true && tag(row.label_complete === false ? "not wholly read" : "completeness not known", "warn"),
  row.has_variants && tag("has variants", "warn"),
  row.variant_allergens.length > 0 && soft(`Other listings also have: ${row.variant_allergens.join(", ")}`),
];
const renamed = (row) =>
  (row.renamed_from && link("product", { product_id: row.renamed_from }, "Renamed from an earlier product")) ||
  (row.renamed_to && link("product", { product_id: row.renamed_to }, "Lives on under a new name"));
const label = (row) =>
  row.product_ingredients_raw && link("label", { text: row.product_ingredients_raw, title: row.product_name_raw }, "Read");

async function listing(view, title, values, fields, columns) {
  const page = await api(view, values);
  return [title, filters(view, values, fields), card(null, table(page.items, columns, "No row matches."), pager(view, values, page))];
}

export const products = (values) =>
  listing("products", values.ingredient ? `Products with ${values.ingredient}` : "Products", values,
    [DATE, SEARCH, ["category", "Category"], ["ingredient", "Ingredient"]],
    [
      ["Product", named],
      ["Category", (row) => row.category],
      ["Ingredients", (row) => row.product_ingredients.length, "number"],
      ["Declarable allergens", (row) => [row.allergens.map((name) => ingredient(name, "bad")), caveats(row)]],
      ["Label", label],
    ]);

export const rejections = (values) =>
  listing("rejections", "Rejected rows and warnings", values,
    [DATE, SEARCH, ["error_type", "Reason", ERROR_TYPES], ["piece", "Unknown piece"]],
    [
      ["Listing", (row) => [row.product_name_raw || "(no name)", soft(`${row.product_brand} · ${row.goods_no}`)]],
      ["Reason", (row) => [tag(row.error_type, row.error_type.endsWith("REJECTED") ? "bad" : "warn"), soft(row.residual_text)]],
      ["Label", label],
    ]);

export const changes = (values) =>
  listing("changes", "What changed", values,
    [DATE, SEARCH, ["change_type", "Change", ["NEW", "REMOVED", "CHANGED"]], ["cause", "Ingredients changed by", ["label", "reference"]]],
    [
      ["Product", named],
      ["Change", (row) => [tag(row.change_type, { NEW: "good", REMOVED: "bad" }[row.change_type] ?? "info"), soft(row.changed_fields.join(", "), renamed(row))]],
      ["Ingredients", (row) => difference(row.ingredients_added, row.ingredients_removed)],
      ["Cause", (row) => row.ingredients_cause],
    ]);

export const unknown = (values) =>
  listing("unknown-pieces", "Unknown pieces", values, [DATE], [
    ["Piece", ({ piece }) => link("rejections", { batch_date: values.batch_date, piece }, piece)],
    ["Products", (row) => figure("", row.products), "number"],
    ["Such as", (row) => row.example],
  ]);

export async function product(values) {
  const page = await api("product-history", values);
  const [newest] = page.items;
  if (!newest) throw Object.assign(new Error("No batch has had this product."), { status: 404 });
  const since = (row) => {
    const [now, before] = [row, page.items[page.items.indexOf(row) + 1] ?? row].map((row) => row.product_ingredients);
    return difference(now.filter((name) => !before.includes(name)), before.filter((name) => !now.includes(name)));
  };
  const history = table(page.items, [
    ["Batch", ({ batch_date }) => link("batch", { batch_date }, batch_date)],
    ["Listing", (row) => [row.product_name_raw, soft(row.source_key)]],
    ["Rating", (row) => figure("", row.rating), "number"],
    ["Reviews", (row) => figure("", row.review_count), "number"],
    ["Since the batch before", since],
    ["Label", label],
  ]);
  const ingredients = newest.product_ingredients.map((name) => ingredient(name, newest.allergens.includes(name) ? "bad" : ""));
  return [
    newest.product_name.includes(newest.product_brand) ? newest.product_name : `${newest.product_brand} ${newest.product_name}`,
    card(`Ingredients on ${newest.batch_date}`, ingredients, soft(caveats(newest)), newest.allergens.length > 0 && soft(`Declarable allergens: ${newest.allergens.join(", ")}`)),
    card("History", history, pager("product", values, page)),
  ];
}
