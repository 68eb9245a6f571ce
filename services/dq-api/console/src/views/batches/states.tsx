// A batch's state, and the rows that its metrics count.

import type { VNode } from "preact";
import { href, type Values } from "../../address";
import type { coordinator, pages } from "../../api/types";
import { batchState, outcome } from "../../language/words";
import { listsOf } from "../../parts/InBatch";
import { Tag, type Tone } from "../../parts/layout";

export const SILVER = "bronze_to_silver";
export const BACKFILL = "bronze_to_silver_backfill";
export const GOLD = "silver_to_gold";

const STATE_TONES: Record<coordinator.State, Tone> = {
  STATE_UNSPECIFIED: "warn",
  STATE_PUBLISHED: "good",
  STATE_PARTLY_DONE: "warn",
  STATE_BLOCKED: "bad",
  STATE_FAILED: "bad",
  STATE_ABANDONED: "bad",
  STATE_ROLLED_BACK: "plain",
  STATE_BACKFILL: "info",
  STATE_RUNNING: "info",
};

const OUTCOME_TONES: Record<coordinator.Outcome, Tone> = {
  OUTCOME_UNSPECIFIED: "warn",
  OUTCOME_RUNNING: "info",
  OUTCOME_DONE: "good",
  OUTCOME_NOTHING_TO_DO: "plain",
  OUTCOME_SKIPPED: "plain",
  OUTCOME_BLOCKED: "bad",
  OUTCOME_FAILED: "bad",
  OUTCOME_CANCELLED: "warn",
  OUTCOME_ABANDONED: "bad",
};

export const stateTone = (state: coordinator.State): Tone => STATE_TONES[state];
export const outcomeTone = (value: coordinator.Outcome): Tone => OUTCOME_TONES[value];

export function StateTag({ state }: { state: coordinator.State }): VNode {
  return <Tag tone={stateTone(state)}>{batchState(state)}</Tag>;
}

export function OutcomeTag({ value }: { value: coordinator.Outcome }): VNode {
  return <Tag tone={outcomeTone(value)}>{outcome(value)}</Tag>;
}

const ROWS: Record<string, [view: string, values?: Values]> = {
  silver_ok: ["products"],
  labels_incomplete: ["products", { only: "incomplete" }],
  products_with_variants: ["products", { only: "variants" }],
  silver_error: ["rejections"],
  error_rate: ["rejections"],
  silver_rejected: ["rejections", { error_type: "REJECTED" }],
  ingredients_unique: ["ingredients"],
  ingredients_matched: ["ingredients", { only: "matched" }],
  ingredients_unmatched: ["ingredients", { only: "unmatched" }],
  match_rate: ["ingredients", { only: "unmatched" }],
  products_new: ["changes", { change_type: "NEW" }],
  products_removed: ["changes", { change_type: "REMOVED" }],
  products_changed: ["changes", { change_type: "CHANGED" }],
  products_reformulated: ["changes", { cause: "label" }],
  products_renamed: ["changes", { only: "renamed" }],
  products_gained_allergens: ["changes", { only: "gained_allergens" }],
};

/** The address of a metric's rows, while the lake has them. */
export function rowsOf(metric: string, batch: pages.StoredDate | undefined): string | undefined {
  const errorType = metric.match(/^err_(.+)/)?.[1];
  const [view = "", values] = errorType ? ["rejections", { error_type: errorType }] : (ROWS[metric] ?? []);
  return listsOf(batch).includes(view) ? href(view, { batch_date: batch?.batch_date, ...values }) : undefined;
}
