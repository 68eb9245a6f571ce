// A page's address: `#/view?values`. It holds all that is needed to show the page again.

import { queryString } from "./api/http";
import { refresh } from "./api/reads";

export type Values = Record<string, string | undefined>;

export interface Address {
  view: string;
  values: Values;
}

/** A link from one of these to another stays in its batch. */
const OF_A_BATCH = [
  "batch",
  "catalogue",
  "changes",
  "compare",
  "ingredient",
  "ingredients",
  "listing",
  "product",
  "products",
  "rejections",
  "unknown-pieces",
];

export function here(): Address {
  const [view = "", query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  return { view, values: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(view: string, values: Values = {}): string {
  const batch = OF_A_BATCH.includes(view) ? { batch_date: here().values.batch_date } : {};
  const query = queryString({ ...batch, ...values });
  return query ? `#/${view}?${query}` : `#/${view}`;
}

/** This page with some values changed, from its first row. */
export function changed(values: Values): string {
  const { view, values: old } = here();
  return href(view, { ...old, offset: undefined, ...values });
}

export function isHere(target: string): boolean {
  return new URL(target, location.href).hash === (location.hash || "#/");
}

export function go(target: string): void {
  if (isHere(target)) {
    refresh();
  } else {
    location.hash = target;
  }
}

export function offsetOf(values: Values): number {
  return Math.max(0, Math.trunc(Number(values.offset)) || 0);
}

/** The values of a form. Those of fields that share a name are on a line each. */
export function valuesOf(form: HTMLFormElement): Values {
  const data = new FormData(form);
  const joined = (name: string) => data.getAll(name).filter(Boolean).join("\n").trim();
  return Object.fromEntries([...data.keys()].map((name) => [name, joined(name)]));
}
