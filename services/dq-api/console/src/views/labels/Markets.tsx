// What the lists of Korea and the EU say of labels.

import type { VNode } from "preact";
import { useRead } from "../../api/reads";
import type { Asked, markets } from "../../api/types";
import { amount, day } from "../../language/format";
import { t } from "../../language/language";
import { said } from "../../language/said";
import { findingStatus, market, marketOutcome, presence } from "../../language/words";
import { Loaded } from "../../parts/Loaded";
import { Notes, Soft, Tag, type Tone } from "../../parts/layout";
import { type Column, Table } from "../../parts/Table";

const TONES: Record<markets.Outcome, Tone> = {
  OUTCOME_UNSPECIFIED: "warn",
  OUTCOME_PROHIBITED: "bad",
  OUTCOME_OVER_LIMIT: "bad",
  OUTCOME_REVIEW: "warn",
  OUTCOME_NOT_SURE: "warn",
  OUTCOME_RESTRICTED: "info",
  OUTCOME_CLEAR: "plain",
};

interface Props {
  /** The id of one is its title. */
  labels: Asked<markets.LabelText>[];
  /** False when they are not all that the product may have, however well they read. */
  isComplete: boolean;
}

export function MarketTag({ outcome }: { outcome: markets.Outcome }): VNode {
  return <Tag tone={TONES[outcome]}>{marketOutcome(outcome)}</Tag>;
}

export function Markets({ labels, isComplete }: Props): VNode {
  const query = useRead("check/batch", { labels });
  return (
    <Loaded query={query}>
      {({ results }) => (
        <>
          {results.map((check, place) => (
            <div key={place}>
              <Notes notes={check.error ? [check.error] : []} tone="bad" />
              {check.markets.map((one) => (
                <Market key={one.market} check={one} label={check.id} isComplete={isComplete} />
              ))}
            </div>
          ))}
          <Soft>
            {t(
              "This is a search of today's lists, and no statement of compliance.",
              "현재의 규제 목록과 대조한 결과이며, 법적 적합성을 보증하지 않습니다.",
            )}
          </Soft>
        </>
      )}
    </Loaded>
  );
}

function Market({
  check,
  label,
  isComplete,
}: {
  check: markets.MarketCheck;
  label: string;
  isComplete: boolean;
}): VNode {
  const isMild = ["OUTCOME_CLEAR", "OUTCOME_RESTRICTED"].includes(check.outcome);
  const outcome = isMild && !isComplete ? "OUTCOME_NOT_SURE" : check.outcome;
  const title = [market(check.market), label].filter(Boolean).join(" · ");
  const allergens = [...new Set(check.allergens.map((allergen) => allergen.declare_as))];
  return (
    <details class="market" open={!isMild && check.outcome !== "OUTCOME_NOT_SURE"}>
      <summary>
        <strong>{title}</strong> <MarketTag outcome={outcome} />
      </summary>
      {check.findings.length > 0 && <Table name={title} rows={check.findings} columns={columns()} />}
      {allergens.length > 0 && (
        <p>
          {t("Allergens to declare", "표시해야 할 알레르기 유발성분")}: {allergens.join(", ")}
        </p>
      )}
      {[...check.notes.map(said), ...check.sources].map((text) => (
        <Soft key={text}>{text}</Soft>
      ))}
    </details>
  );
}

function findingTone({ status, amount }: markets.Finding): Tone {
  if (status === "STATUS_PROHIBITED" || amount === "AMOUNT_OVER") {
    return "bad";
  }
  return status === "STATUS_REVIEW" ? "warn" : "info";
}

function columns(): Column<markets.Finding>[] {
  return [
    {
      title: t("Ingredient", "성분"),
      value: (finding) => finding.name,
      cell: (finding) => (
        <>
          {finding.name} {finding.concentration && amount(finding.concentration)}
          {finding.presence !== "PRESENCE_MAIN_FORMULA" && <Soft>{presence(finding.presence)}</Soft>}
        </>
      ),
    },
    {
      title: t("Status", "판정"),
      value: (finding) => `${findingStatus(finding.status)}: ${said(finding.reason)}`,
      cell: (finding) => (
        <>
          <Tag tone={findingTone(finding)}>{findingStatus(finding.status)}</Tag>
          <Soft>{said(finding.reason)}</Soft>
        </>
      ),
    },
    {
      title: t("Limit", "사용 한도"),
      value: (finding) => [finding.limit, finding.product_types].filter(Boolean).join(" · "),
    },
    {
      title: t("Entry", "근거"),
      value: (finding) => [finding.entry, finding.substance, finding.source, finding.date].filter(Boolean).join(" · "),
      cell: (finding) => (
        <span title={finding.source}>
          {finding.entry}
          {finding.status !== "STATUS_RESTRICTED" && <Soft>{finding.substance}</Soft>}
          <Soft>{day(finding.date)}</Soft>
        </span>
      ),
    },
  ];
}
