// Checks a file's labels, shows what was found, and gives the file back with it.

import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { saveWorkbook } from "../../api/files";
import type { pages } from "../../api/types";
import { number } from "../../language/format";
import { t } from "../../language/language";
import { market, marketOutcome } from "../../language/words";
import { Failure } from "../../parts/Loaded";
import { Facts, Soft } from "../../parts/layout";
import { Allergens, allergensText, Byline, completeness, IngredientTags } from "../../parts/products";
import { type Column, Table } from "../../parts/Table";
import { avoidList, linesOf } from "../../settings";
import { MarketTag } from "../labels/Markets";
import { checkAll, checkOf, extendedRows, MARKETS, type Result } from "./results";

interface Props {
  name: string;
  tables: pages.LabelTable[];
  /** What else can be done with the file. */
  children: ComponentChildren;
}

const isBarred = (result: Result): boolean =>
  result.markets.some((check) => ["OUTCOME_PROHIBITED", "OUTCOME_OVER_LIMIT"].includes(check.outcome));

export function Checked({ name, tables, children }: Props): VNode {
  const [done, setDone] = useState(0);
  const avoid = linesOf(avoidList.get());
  const total = tables.reduce((all, table) => all + table.rows.length, 0);
  const check = useMutation({ mutationFn: () => checkAll(tables, avoid, setDone) });
  const title = name.replace(/\.\w+$/, "") + t(" (checked)", " (검사 결과)");
  const download = useMutation({
    mutationFn: (results: Result[]) => saveWorkbook(title, extendedRows(tables, results, avoid.length > 0)),
  });
  const error = check.error ?? download.error;
  return (
    <>
      <div class="buttons start">
        {check.data ? (
          <button type="button" disabled={download.isPending} onClick={() => download.mutate(check.data)}>
            {t("Download my file with the results", "검사 결과를 붙인 파일 내려받기")}
          </button>
        ) : (
          <button type="button" disabled={check.isPending} onClick={() => check.mutate()}>
            {t("Check the labels", "전성분 검사")}
          </button>
        )}
        {children}
      </div>
      {check.isPending && <progress aria-label={t("Checking", "검사 중")} value={done} max={total} />}
      {error && <Failure error={error} />}
      {check.data && <Results name={title} results={check.data} />}
    </>
  );
}

function Results({ name, results }: { name: string; results: Result[] }): VNode {
  const count = (holds: (result: Result) => boolean) => number(results.filter(holds).length);
  const urgency = (result: Result) => Number(isBarred(result)) * 2 + Number(!result.isComplete);
  return (
    <>
      <Facts
        facts={[
          [t("Rows", "검사한 행"), number(results.length)],
          [t("Prohibited, or over a limit", "사용 금지 또는 한도 초과"), count(isBarred)],
          [t("Label not complete", "전성분 불완전"), count((result) => !result.isComplete)],
          [t("With allergens", "알레르기 유발성분 함유"), count((result) => result.allergens.length > 0)],
        ]}
      />
      <Table name={name} rows={results.toSorted((one, other) => urgency(other) - urgency(one))} columns={columns()} />
      <Soft>
        {t(
          "Checked with today's dictionary and lists. That is no statement of compliance.",
          "현재의 사전과 규제 목록으로 검사한 결과이며, 법적 적합성을 보증하지 않습니다.",
        )}
      </Soft>
    </>
  );
}

function columns(): Column<Result>[] {
  const allergensOf = (result: Result) => result.allergens.map((allergen) => allergen.name);
  const line = ({ row }: Result) => t(`row ${row.line}`, `${row.line}행`);
  const ofMarket = (id: string): Column<Result> => {
    const outcome = (result: Result) => checkOf(result, id)?.outcome ?? "OUTCOME_NOT_SURE";
    const grave = (result: Result) =>
      checkOf(result, id)?.findings.filter(
        (finding) => finding.status !== "STATUS_RESTRICTED" || finding.amount === "AMOUNT_OVER",
      );
    return {
      title: market(id),
      value: (result) => marketOutcome(outcome(result)),
      cell: (result) => (
        <>
          <MarketTag outcome={outcome(result)} />
          <Soft>{[...new Set(grave(result)?.map((finding) => finding.name))].join(", ")}</Soft>
        </>
      ),
    };
  };
  return [
    {
      title: t("Product", "상품"),
      value: (result) => result.row.label?.title || line(result),
      cell: (result) => (
        <>
          {result.row.label?.title}
          <Byline parts={[result.row.label?.brand ?? "", result.table.sheet, line(result)]} />
        </>
      ),
    },
    {
      title: t("Allergens (Korea and the EU)", "알레르기(국내, EU)"),
      value: (result) => allergensText(allergensOf(result), result.isComplete),
      cell: (result) => (
        <Allergens names={allergensOf(result)} isComplete={result.isComplete}>
          <Soft>{result.doubts.slice(0, 3).join(", ")}</Soft>
          {result.avoided.length > 0 && (
            <Soft>
              {t("From your avoid list", "내 회피 목록의 성분")} <IngredientTags names={result.avoided} tone="bad" />
            </Soft>
          )}
        </Allergens>
      ),
    },
    { title: t("Label", "전성분"), value: (result) => completeness(result.isComplete), fileOnly: true },
    ...MARKETS.map(ofMarket),
  ];
}
