// The list of batches, and one batch.

import { chart } from "./chart.js";
import { api, card, empty, figure, h, link, pager, soft, table, tag, words } from "./parts.js";

const [GATE, SILVER, GOLD] = ["bronze_gate", "bronze_to_silver", "silver_to_gold"];
const STATUS = [["passed", "good"], ["warning", "warn"], ["blocked", "bad"], ["skipped", "warn"]];
const TONES = { done: "good", fresh: "good", failed: "bad", blocked: "bad", unresolved: "bad", substituted: "warn", cancelled: "warn", running: "info" };

const toned = (constant) => tag(words(constant), TONES[words(constant)]);
const status = (value) => (STATUS[value] ? tag(...STATUS[value]) : "–");
const anomalies = (stages) => Object.values(stages).flatMap((run) => Object.values(run.anomalies));

export async function batches(values) {
  const page = await api("batches", values);
  if (!page.total) return ["Batches", card(null, empty("No batch has run yet. Start one with ", h("code", {}, "seongbun run"), "."))];
  const metric = (header, stage, name) => [header, (batch) => figure(name, batch.stages[stage]?.metrics[name]), "number"];
  const notes = ({ stages }) => [
    anomalies(stages).length > 0 && tag(`${anomalies(stages).length} unusual`, "warn"),
    stages.bronze_to_silver_backfill && tag("backfill", "info"),
  ];
  const list = table(page.items, [
    ["Batch", ({ batch_date }) => link("batch", { batch_date }, batch_date)],
    ["Gate", (batch) => status(batch.stages[GATE]?.metrics.gate_status)],
    metric("Rows in", SILVER, "bronze_loaded"),
    metric("Kept", SILVER, "silver_ok"),
    metric("Error rows", SILVER, "silver_error"),
    metric("New", GOLD, "products_new"),
    metric("Removed", GOLD, "products_removed"),
    metric("Reformulated", GOLD, "products_reformulated"),
    ["Notes", notes],
  ]);
  const charts = [
    chart("Products kept", page.items, SILVER, "silver_ok"),
    chart("Error rate", page.items, SILVER, "error_rate"),
    chart("Ingredients with an INCI name", page.items, GOLD, "match_rate"),
  ];
  return ["Batches", h("div", { class: "grid" }, charts), card(null, list, pager("", values, page))];
}

/** The view of the rows that a metric counts. */
function rowsOf(name) {
  if (name.startsWith("err_")) return ["rejections", { error_type: name.slice(4) }];
  return {
    silver_ok: ["products"],
    silver_error: ["rejections"],
    products_new: ["changes", { change_type: "NEW" }],
    products_removed: ["changes", { change_type: "REMOVED" }],
    products_changed: ["changes", { change_type: "CHANGED" }],
    products_reformulated: ["changes", { cause: "label" }],
  }[name];
}

function metrics(batch_date, [stage, run]) {
  const label = ([name]) => {
    const [view, values] = rowsOf(name) ?? [];
    return [view ? link(view, { batch_date, ...values }, name) : name, " ", run.anomalies[name] && tag("unusual", "warn")];
  };
  const columns = [["Metric", label], ["Value", ([name, value]) => figure(name, value), "number"]];
  return card(stage, soft(run.run_id), table(Object.entries(run.metrics), columns));
}

function verdicts(gate) {
  const passed = (run) => soft(`${run.run_id} is ${run.kind}: ${run.detail}`);
  const list = table(gate.categories, [
    ["Category", (category) => category.folder.replace("oliveyoung/", "")],
    ["Verdict", (category) => toned(category.verdict)],
    ["Run", (category) => category.run_id || "–"],
    ["Rows", (category) => figure("", category.rows), "number"],
    ["Passed over", (category) => category.passed_over.map(passed)],
  ]);
  return card(["The gate ", status(gate.status)], gate.reasons.map((reason) => h("p", {}, reason)), list);
}

function attempts(list) {
  const stage = (report) => h("div", {}, toned(report.outcome), `${words(report.stage)}, ${report.seconds.toFixed(1)} s `, h("span", { class: "soft" }, report.detail.replace(/^skipped, /, "")));
  const columns = [
    ["Started (UTC)", (attempt) => attempt.started_at.slice(0, 19).replace("T", " ")],
    ["Result", (attempt) => [toned(attempt.outcome), attempt.kind, soft(attempt.message), attempt.warnings.map((warning) => soft(warning))]],
    ["Stages", (attempt) => attempt.stages.map(stage)],
  ];
  return card("Attempts", table(list, columns, "The ledger has no attempt for this date."));
}

export async function batch(values) {
  const report = await api("batch", values);
  const found = anomalies(report.stages).map((text) => h("div", {}, tag("unusual", "warn"), text));
  const early = Object.values(report.stages).some((run) => run.too_little_history);
  return [
    `Batch ${report.batch_date}`,
    card("Anomalies", found.length ? found : soft(early ? "Too little history to tell." : "None."), report.notes.map((note) => soft(note))),
    attempts(report.attempts),
    h("div", { class: "grid" }, Object.entries(report.stages).map((stage) => metrics(report.batch_date, stage))),
    report.gate && verdicts(report.gate),
  ];
}
