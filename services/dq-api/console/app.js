// Shows the view that the address names. A view gives its title, then its content.

import { batch, batches } from "./batches.js";
import { feeds, sources, trends } from "./intake.js";
import { label } from "./label.js";
import { card, empty, fill, h, href } from "./parts.js";
import { changes, product, products, rejections, unknown } from "./rows.js";

const VIEWS = new Map(Object.entries({ "": batches, batch, products, product, rejections, changes, "unknown-pieces": unknown, label, trends, sources, feeds }));
const MENU = { "": "Batches", products: "Products", changes: "Changes", rejections: "Rejected", "unknown-pieces": "Unknown pieces", label: "Read a label", trends: "Trends", sources: "Sources", feeds: "Feeds" };
const OF_A_BATCH = ["products", "changes", "rejections", "unknown-pieces"];

const main = document.querySelector("main");

function failure(error) {
  if (error.status === 404) return ["Nothing to show", card(null, empty(error.message))];
  if (error.status !== 401) {
    return ["That did not work", card(null, h("p", { role: "alert" }, error.message), h("button", { onclick: show }, "Try again"))];
  }
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", new FormData(event.target).get("token").trim());
    show();
  };
  const input = h("label", {}, "A read token. It is kept until this tab closes.", h("input", { name: "token", type: "password", pattern: "[ -~]+", required: true }));
  return ["A token is needed", card(null, h("form", { onsubmit }, input, h("button", {}, "Go on")))];
}

async function show(event) {
  const address = location.hash;
  const [name, query] = address.replace(/^#\/?/, "").split("?");
  const values = Object.fromEntries(new URLSearchParams(query));
  const item = ([view, text]) =>
    h("a", { href: href(view, OF_A_BATCH.includes(view) ? { batch_date: values.batch_date } : {}), "aria-current": view === name && "page" }, text);
  document.querySelector("nav").replaceChildren(...Object.entries(MENU).map(item));

  main.setAttribute("aria-busy", "true");
  const view = VIEWS.get(name) ?? (async () => failure({ status: 404, message: "There is no such view." }));
  const [title, ...content] = await view(values).catch(failure);
  if (address !== location.hash) return;
  document.title = `${title} · seongbun`;
  main.replaceChildren();
  fill(main, {}, [h("h1", {}, title), content]).removeAttribute("aria-busy");
  if (event) main.focus();
}

addEventListener("hashchange", show);
show();
