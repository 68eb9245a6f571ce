// Has a file's labels read and checked, and lays the answers out beside its rows.

import type { Cell } from "../../api/files";
import { read } from "../../api/reads";
import type { markets, normalizer, pages } from "../../api/types";
import { t } from "../../language/language";
import { said } from "../../language/said";
import { findingStatus, market, marketOutcome, presence } from "../../language/words";
import { allergensText, completeness, joined } from "../../parts/products";
import { doubtText } from "../labels/Reading";

/** Few enough for any request and reply to stay small. */
const LABELS_PER_CALL = 200;

export interface Result {
  table: pages.LabelTable;
  row: pages.LabelRow;
  isComplete: boolean;
  /** Why it is not. */
  doubts: string[];
  names: string[];
  allergens: normalizer.Allergen[];
  avoided: string[];
  markets: markets.MarketCheck[];
}

export async function checkAll(
  tables: pages.LabelTable[],
  avoid: string[],
  onProgress: (done: number) => void,
): Promise<Result[]> {
  const rows = tables.flatMap((table) => table.rows.map((row) => ({ table, row })));
  const results: Result[] = [];
  while (results.length < rows.length) {
    const some = rows.slice(results.length, results.length + LABELS_PER_CALL);
    const labels = some.map(({ row }) => row.label ?? {});
    const [readings, checks] = await Promise.all([
      read("normalize/batch", { labels, avoid, omit_facts: true }),
      read("check/batch", { labels }),
    ]);
    results.push(...some.map((row, place) => ({ ...row, ...answer(readings.results[place], checks.results[place]) })));
    onProgress(results.length);
  }
  return results;
}

function answer(reading?: normalizer.NormalizeResponse, check?: markets.LabelCheck): Omit<Result, "table" | "row"> {
  if (!reading || !check) {
    throw new Error("the normalizer did not answer every label");
  }
  return {
    isComplete: reading.complete,
    doubts: reading.error ? [said(reading.error)] : reading.doubts.map(doubtText),
    names: reading.ingredients.map((found) => found.name),
    allergens: reading.allergens,
    avoided: [...new Set(reading.avoided.map((found) => found.name))],
    markets: check.markets,
  };
}

export const MARKETS = ["kr", "eu"];

export const checkOf = (result: Result, id: string): markets.MarketCheck | undefined =>
  result.markets.find((check) => check.market === id);

/** The user's own rows, each with the answers after its last cell. */
export function extendedRows(tables: pages.LabelTable[], results: Result[], hasAvoidList: boolean): Cell[][] {
  const allergen = ({ name, presence: place }: normalizer.Allergen) =>
    place === "PRESENCE_MAIN_FORMULA" ? name : `${name} (${presence(place)})`;
  const finding = ({ name, status, reason, entry, limit }: markets.Finding) =>
    `${name}: ${findingStatus(status)}, ${said(reason)} (${[entry, limit].filter(Boolean).join(", ")})`;
  const columns: [string, (result: Result) => string][] = [
    [t("Label", "전성분 확인"), (result) => completeness(result.isComplete)],
    [t("Doubts", "불완전 사유"), (result) => joined(result.doubts)],
    [t("Allergens", "알레르기 유발성분"), (result) => allergensText(result.allergens.map(allergen), result.isComplete)],
    [t("Standard names", "표준 성분명"), (result) => joined(result.names)],
  ];
  if (hasAvoidList) {
    columns.push([
      t("From your avoid list", "회피 성분"),
      (result) => allergensText(result.avoided, result.isComplete),
    ]);
  }
  for (const id of MARKETS) {
    columns.push(
      [market(id), (result) => marketOutcome(checkOf(result, id)?.outcome ?? "OUTCOME_NOT_SURE")],
      [
        t(`${market(id)}: findings`, `${market(id)} 상세`),
        (result) => checkOf(result, id)?.findings.map(finding).join("\n") ?? "",
      ],
    );
  }
  const byTable = Map.groupBy(results, (result) => result.table);
  return tables.flatMap((table) => {
    const width = table.rows.reduce((widest, row) => Math.max(widest, row.cells.length), table.header.length);
    const padded = (cells: string[]) => Array.from({ length: width }, (_, place) => cells[place] ?? "");
    const rows = (byTable.get(table) ?? []).map((result) => [
      ...padded(result.row.cells),
      ...columns.map(([, cell]) => cell(result)),
    ]);
    return [[...padded(table.header), ...columns.map(([title]) => title)], ...rows];
  });
}
