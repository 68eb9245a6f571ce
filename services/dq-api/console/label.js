// A label, marked up with what the normalizer read in it.

import { api, card, filters, h, link, soft, table, tag, words } from "./parts.js";

const BOUNDS = { BOUND_BELOW: "< ", BOUND_AT_MOST: "≤ ", BOUND_AT_LEAST: "≥ ", BOUND_ABOVE: "> " };
const isAllergen = (found) => found.facts.lists.some(({ kind }) => kind === "KIND_ALLERGENS");
const tone = (found) => (isAllergen(found) ? "bad" : found.match === "MATCH_CORRECTED" ? "info" : "good");

function markedUp(text, reply) {
  const formulas = [reply, ...reply.other_formulas];
  const marks = [
    ...formulas.flatMap((formula) => formula.ingredients).map((found) => ({ ...found, tone: tone(found), title: found.name })),
    ...formulas.flatMap((formula) => formula.unknown).map((piece) => ({ ...piece, tone: "warn", title: "unknown" })),
    ...reply.asides.map((aside) => ({ ...aside, tone: "soft", title: words(aside.reason) })),
  ].sort((a, b) => a.start - b.start);
  // Offsets count code points, and JavaScript's strings do not.
  const letters = Array.from(text);
  const parts = [];
  let at = 0;
  for (const { start, end, tone, title } of marks) {
    if (start < at) continue;
    parts.push(letters.slice(at, start).join(""), h("mark", { class: tone, title }, letters.slice(start, end).join("")));
    at = end;
  }
  return h("p", { class: "label", lang: "ko" }, parts, letters.slice(at).join(""));
}

function formula(title, { ingredients, unknown }) {
  const annex = (entry) => h("details", {}, h("summary", {}, `EU Annex ${entry.annex}/${entry.reference_number}`),
    [entry.substance, entry.product_types, entry.limit, entry.conditions, entry.source].map((text) => soft(text)));
  const list = table(ingredients, [
    ["#", (found) => found.position, "number"],
    ["Ingredient", ({ name }) => link("products", { ingredient: name }, name)],
    ["INCI name", (found) => found.facts.inci_name],
    ["Printed as", (found) => found.match !== "MATCH_EXACT" && [found.text, " ", tag(words(found.match), "info")]],
    ["Amount", ({ concentration }) => concentration && `${BOUNDS[concentration.bound] ?? ""}${concentration.value} ${concentration.unit}`, "number"],
    ["Flags", (found) => [isAllergen(found) && tag("allergen", "bad"), found.may_contain && tag("may contain"), found.declared && tag("declared"), found.facts.annex_entries.map(annex)]],
  ], "No ingredient was recognised.");
  const piece = ({ text, suggestions }) => h("p", {}, tag("unknown", "warn"), text, suggestions.length > 0 && soft(`Nearest: ${suggestions.join(", ")}`));
  return card(title, list, unknown.map(piece));
}

function verdict({ complete, doubts, allergens }) {
  const doubt = ({ cause, text }) => h("p", {}, tag(words(cause), "warn"), text);
  const allergen = ({ name, presence, lists }) => h("p", {}, tag(words(presence), "bad"), name, soft(lists.join(", ")));
  const title = complete ? "Read completely" : "Not complete: what is not listed may be in the product all the same";
  return card(title, doubts.map(doubt), allergens.map(allergen), complete && !allergens.length && soft("No listed allergen."));
}

export async function label(values) {
  const form = filters("label", values, [["text", "Paste a label, in Korean or English", "textarea"], ["title", "The product's title (optional)", "text"]], "Read");
  if (!values.text) return ["Read a label", form];
  const reply = await api("normalize", {}, { text: values.text, title: values.title ?? "" });
  const key = [tag("matched", "good"), tag("corrected", "info"), tag("allergen", "bad"), tag("unknown", "warn"), tag(h("s", {}, "set aside"))];
  const unclear = !reply.ingredients.length && reply.other_formulas.length > 0;
  return [
    "Read a label",
    form,
    card(null, key, markedUp(values.text, reply)),
    verdict(reply),
    unclear ? card(null, "No formula is clearly the main one.") : formula(reply.headers.join(" ") || "Ingredients", reply),
    reply.other_formulas.map((other) => formula(`Other formula ${other.headers.join(" ")}`, other)),
  ];
}
