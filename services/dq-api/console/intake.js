// What comes in besides crawls: feeds, sources, and the ingredients that their keywords name.
import { api, card, empty, figure, filters, link, pager, soft, table, tag } from "./parts.js";

const time = (text) => text.slice(0, 16).replace("T", " ");
const hours = (batches, tone) => batches.map((batch) => tag(batch.split("_").at(-1), tone));

export async function feeds() {
  const feed = (feed) =>
    card(
      feed.name,
      feed.error ? empty(feed.error) : [
        soft(`${feed.file_pattern} in ${feed.time_zone}, into ${feed.table}`),
        feed.overdue.length > 0 && tag(`${feed.overdue.length} overdue in the last 7 days`, "bad"),
        table(feed.days, [
          ["Day", (day) => day.date],
          ["Files", (day) => day.loaded.length, "number"],
          ["Rows", (day) => figure("", day.rows), "number"],
          ["Overdue", (day) => hours(day.overdue, "bad")],
        ], `No file is loaded yet. Try: seongbun feeds generate ${feed.name}`),
      ],
    );
  return ["Feeds", (await api("feeds")).map(feed)];
}

export async function sources() {
  const result = ({ last }) =>
    last && (last.error_message ? [tag(last.status, "bad"), soft(last.error_message)] : last.keywords.slice(0, 10).map((found) => tag(`${found.rank} ${found.keyword}`)));
  return ["Sources", card(null, table(await api("sources"), [
    ["Source", (source) => [source.name, soft(`${source.kind} · ${source.url}`)]],
    ["Schedule", (source) => (source.is_active ? tag(`every ${source.collect_interval_minutes} min`, "good") : tag("inactive"))],
    ["Last attempt (UTC)", (source) => time(source.last_attempt_at)],
    ["Result", result],
  ]))];
}

export async function trends(values) {
  const page = await api("trends", values);
  const rows = table(page.items, [
    ["Day", (row) => row.date],
    ["Ingredient", (row) => [link("trends", { ingredient: row.ingredient_name }, row.ingredient_name), soft(row.sources.join(", "))]],
    ["Best rank", (row) => row.best_rank, "number"],
    ["Mentions", (row) => figure("", row.mentions), "number"],
    ["Keywords", (row) => row.keywords.map((keyword) => tag(keyword))],
    ["Products", (row) => link("products", { ingredient: row.ingredient_name }, figure("", row.product_count)), "number"],
  ], "No collected keyword names an ingredient.");
  return ["Ingredient trends", filters("trends", values, [["ingredient", "Ingredient"]]), card(null, rows, pager("trends", values, page))];
}
