// What the views share. Data reaches the page only as text nodes and attribute values.

export function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();

export const href = (view, values = {}) => `#/${view}${query(values) && "?"}${query(values)}`;

export const link = (view, values, ...children) => h("a", { href: href(view, values) }, children);

export async function api(route, values = {}, body = undefined) {
  const token = sessionStorage.getItem("token");
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`../dq/${route}?${query(values)}`, { headers, ...options });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw Object.assign(new Error(reply.detail ?? response.statusText), { status: response.status });
  return reply;
}

export function figure(name, value) {
  if (value == null) return "–";
  return name.endsWith("_rate") ? `${(value * 100).toFixed(1)}%` : value.toLocaleString("en");
}

/** "OUTCOME_NOTHING_TO_DO" as "nothing to do". */
export const words = (constant) => constant.replace(/^[A-Z]+_/, "").replaceAll("_", " ").toLowerCase();

export const tag = (text, tone = "") => h("span", { class: `tag ${tone}` }, text);

export const card = (title, ...children) => h("section", {}, title && h("h2", {}, title), children);

export const empty = (...text) => h("p", { class: "empty" }, text);

export const soft = (...text) => h("div", { class: "soft" }, text);

/** Columns are [header, cell of a row, class]. */
export function table(rows, columns, whenEmpty = "Nothing here.") {
  if (!rows.length) return empty(whenEmpty);
  const head = columns.map(([header, , kind]) => h("th", { scope: "col", class: kind }, header));
  const line = (row) => h("tr", {}, columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row))));
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map(line)));
}

export const PAGE = 50;

export function pager(view, values, { total, items }) {
  const offset = Number(values.offset ?? 0);
  const to = (text, place) => link(view, { ...values, offset: place }, text);
  const shown = `${offset + 1}–${offset + items.length} of ${figure("", total)}`;
  return h(
    "div",
    { class: "pager" },
    items.length > 0 && soft(shown),
    offset > 0 && to("← Previous", Math.max(0, offset - PAGE)),
    offset + items.length < total && to("Next →", offset + PAGE),
  );
}

/** A form whose values become the view's link. Fields are [name, label, choices or an input type]. */
export function filters(view, values, fields, action = "Show") {
  const control = (name, kind = "search") => {
    const value = values[name] ?? "";
    if (kind === "textarea") return h("textarea", { name, lang: "ko", required: true }, value);
    if (!Array.isArray(kind)) return h("input", { name, type: kind, value });
    const option = (choice) => h("option", { value: choice, selected: choice === value }, choice || "all");
    return h("select", { name }, ["", ...kind].map(option));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = href(view, Object.fromEntries(new FormData(event.target)));
  };
  const inputs = fields.map(([name, label, kind]) => h("label", {}, label, control(name, kind)));
  return card(null, h("form", { onsubmit }, inputs, h("button", {}, action)));
}
