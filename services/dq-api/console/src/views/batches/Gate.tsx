// What the gate chose for each category.

import type { VNode } from "preact";
import type { gate } from "../../api/types";
import { t } from "../../language/language";
import { said } from "../../language/said";
import { verdict } from "../../language/words";
import { Notes, Soft, Tag, type Tone } from "../../parts/layout";
import { joined } from "../../parts/products";
import { Table } from "../../parts/Table";

const BLOCKED = 2;
const SKIPPED = 3;
const CATEGORIES_SHOWN = 8;

const TONES: Record<gate.Verdict, Tone> = {
  VERDICT_UNSPECIFIED: "warn",
  VERDICT_UNRESOLVED: "bad",
  VERDICT_LEFT_OUT: "warn",
  VERDICT_KEPT: "warn",
  VERDICT_SUBSTITUTED: "warn",
  VERDICT_STALE: "warn",
  VERDICT_FRESH: "plain",
};

export const isBlocked = (decision: gate.Decision): boolean => decision.status === BLOCKED;

/** As a bar names it: "main/sub" for a crawl, and the whole folder for an imported shop. */
export const categoryOf = (folder: string): string => folder.replace(/^oliveyoung\//, "");

/** Those that need a look come first. */
export function byUrgency(categories: gate.Category[]): gate.Category[] {
  const order = Object.keys(TONES);
  return categories.toSorted((one, other) => order.indexOf(one.verdict) - order.indexOf(other.verdict));
}

const passedOver = (category: gate.Category): string[] =>
  category.passed_over.map((run) => `${run.run_id}: ${said(run.detail)}`);

export function Gate({ decision }: { decision: gate.Decision }): VNode {
  return (
    <>
      {decision.status === SKIPPED && (
        <p>
          {t(
            "Its checks were skipped. With them, this would have happened:",
            "입력 검사를 건너뛰고 실행했습니다. 검사했다면 다음과 같이 처리되었을 것입니다.",
          )}
        </p>
      )}
      <Notes notes={decision.reasons} tone={isBlocked(decision) ? "bad" : "warn"} />
      <Table
        name={t("The gate's choices", "입력 검사 결과")}
        rows={byUrgency(decision.categories)}
        first={CATEGORIES_SHOWN}
        columns={[
          { title: t("Category", "카테고리"), value: (category) => categoryOf(category.folder) },
          {
            title: t("Verdict", "판정"),
            value: (category) => verdict(category.verdict),
            cell: (category) => <Tag tone={TONES[category.verdict]}>{verdict(category.verdict)}</Tag>,
          },
          { title: t("Run", "수집분"), value: (category) => category.run_id },

          {
            title: t("Passed over", "쓰지 않은 수집분"),
            value: (category) => joined(passedOver(category)),
            cell: (category) => passedOver(category).map((text) => <Soft key={text}>{text}</Soft>),
          },
          { title: t("Listings", "건수"), numeric: true, value: (category) => category.rows },
        ]}
      />
    </>
  );
}
