// One batch: where it stands, why, and what can be done about it.

import type { VNode } from "preact";
import { href, type Values } from "../../address";
import { useRead } from "../../api/reads";
import type { coordinator, pages, quality } from "../../api/types";
import { day, moment } from "../../language/format";
import { t } from "../../language/language";
import { metricName, metricStage, metricValue } from "../../language/metrics";
import { said, saidEach } from "../../language/said";
import { attemptKind, outcome } from "../../language/words";
import { WhyOff } from "../../parts/Action";
import { BatchTabs, listsOf } from "../../parts/InBatch";
import { Loaded } from "../../parts/Loaded";
import { Card, Notice, Soft, Tag, Title } from "../../parts/layout";
import { Table } from "../../parts/Table";
import { Bars } from "./Bars";
import { Gate } from "./Gate";
import { Outage } from "./Outage";
import { isRunning, pollIf, useRefreshAtEnd } from "./polling";
import { RollBack } from "./RollBack";
import { Cancel, RunAgain, Stages } from "./Run";
import { GOLD, OutcomeTag, rowsOf, StateTag, stateTone } from "./states";

const STAGE_ORDER = ["bronze_to_silver", "bronze_to_silver_backfill", "silver_to_gold", "bronze_gate", "crawl"];

interface Props {
  report: quality.BatchReport;
  /** Absent when the lake has no rows of the date. */
  stored: pages.StoredDate | undefined;
}

export function Batch({ values }: { values: Values }): VNode {
  const dates = useRead("dates");
  const query = useRead(
    "batch",
    { batch_date: values.batch_date },
    { refetchInterval: ({ state }) => pollIf(isRunning(state.data)) },
  );
  useRefreshAtEnd(isRunning(query.data));
  const date = values.batch_date ?? query.data?.batch_date ?? "";
  const stored = dates.data?.items.find((item) => item.batch_date === date);
  return (
    <>
      <Title>{t(`The batch of ${day(date)}`, `${day(date)} 배치`)}</Title>
      {stored && <BatchTabs batch={stored} />}
      <Loaded query={query}>
        {(report) => (
          <>
            <Outage notes={report.notes} />
            <Standing report={report} stored={stored} newest={dates.data?.current ?? ""} />
            <Anomalies report={report} stored={stored} />
            {report.gate && (
              <Card title={t("The gate", "입력 검사")}>
                <Gate decision={report.gate} />
                <Bars date={date} decision={report.gate} />
              </Card>
            )}
            <Attempts attempts={report.attempts} />
            <Metrics report={report} stored={stored} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Standing({ report, stored, newest }: Props & { newest: string }): VNode {
  const { batch_date, standing, notes } = report;
  const state = standing?.state ?? (notes.length > 0 ? "STATE_UNSPECIFIED" : undefined);
  const detail = standing?.detail;
  return (
    <Card
      title={
        <>
          {t("State", "상태")} {state ? <StateTag state={state} /> : <Tag>{t("no batch yet", "배치 실행 전")}</Tag>}
        </>
      }
    >
      {state && detail && (
        <Notice tone={state === "STATE_PUBLISHED" ? "warn" : stateTone(state)}>{saidEach(detail)}</Notice>
      )}
      {state === "STATE_ROLLED_BACK" && (
        <p>
          {t(
            "Its rows are gone from the lake. The figures below are what it measured when it ran.",
            "이 배치의 데이터는 삭제되었습니다. 아래 지표는 실행 당시의 값입니다.",
          )}
        </p>
      )}
      {stored && !stored.has_rejections && (
        <p>
          {stored.is_backfill
            ? t(
                "A backfill keeps its products, and no error rows.",
                "백필은 상품만 저장하고 오류 행은 남기지 않습니다.",
              )
            : t(
                "Its error rows have expired. Its products are kept.",
                "오류 행은 보관 기간이 지났고, 상품은 그대로 남아 있습니다.",
              )}
        </p>
      )}
      <WhyOff />
      <div class="buttons start">
        {state === "STATE_RUNNING" && <Cancel date={batch_date} />}
        {batch_date >= newest && <RunAgain date={batch_date} />}
        <RollBack date={batch_date} />
      </div>
    </Card>
  );
}

function Anomalies({ report, stored }: Props): VNode | null {
  const found = Object.entries(report.stages).flatMap(([stage, { anomalies }]) =>
    Object.entries(anomalies).map(([metric, text]) => ({ stage, metric, text })),
  );
  if (found.length === 0) {
    return null;
  }
  // A metric that counts no list of its own leads to its stage's.
  const target = (stage: string, metric: string) => {
    const view = stage === GOLD ? "changes" : "products";
    const ofStage = listsOf(stored).includes(view) ? href(view, { batch_date: report.batch_date }) : undefined;
    return rowsOf(metric, stored) ?? ofStage;
  };
  return (
    <Card title={t("Unusual figures", "이상 지표")}>
      {found.map(({ stage, metric, text }) => (
        <p key={stage + metric}>
          <Tag tone="warn">{metricStage(stage)}</Tag> <LinkIfAny target={target(stage, metric)} text={said(text)} />
        </p>
      ))}
    </Card>
  );
}

function LinkIfAny({ target, text }: { target: string | undefined; text: string }): VNode {
  return target ? <a href={target}>{text}</a> : <span>{text}</span>;
}

function Attempts({ attempts }: { attempts: coordinator.Summary[] }): VNode {
  return (
    <Card title={t("Attempts", "실행 기록")}>
      <Table
        name={t("Attempts", "실행 기록")}
        rows={attempts}
        first={3}
        empty={t("No attempt is on record.", "실행 기록이 없습니다.")}
        columns={[
          {
            title: t("Started", "시작"),
            value: (attempt) => attempt.started_at,
            cell: (attempt) => (
              <>
                {moment(attempt.started_at)}
                <Soft>{attemptKind(attempt.kind)}</Soft>
              </>
            ),
          },
          {
            title: t("Result", "결과"),
            value: (attempt) => `${outcome(attempt.outcome)}: ${said(attempt.message)}`,
            cell: (attempt) => (
              <>
                <OutcomeTag value={attempt.outcome} /> {said(attempt.message)}
                {attempt.warnings.map((warning) => (
                  <Soft key={warning}>{said(warning)}</Soft>
                ))}
              </>
            ),
          },
          { title: t("Stages", "단계"), cell: (attempt) => <Stages reports={attempt.stages} /> },
        ]}
      />
    </Card>
  );
}

function Metrics({ report, stored }: Props): VNode {
  const place = (stage: string) => (STAGE_ORDER.includes(stage) ? STAGE_ORDER.indexOf(stage) : STAGE_ORDER.length);
  const stages = Object.entries(report.stages).sort(([one], [other]) => place(one) - place(other));
  return (
    <div class="grid pairs">
      {stages.map(([stage, { metrics, anomalies }]) => (
        <Card key={stage} title={metricStage(stage)}>
          <Table
            name={`${metricStage(stage)} ${report.batch_date}`}
            rows={Object.entries(metrics)}
            columns={[
              {
                title: t("Metric", "지표"),
                value: ([name]) => metricName(name),
                cell: ([name]) => (
                  <span title={name}>
                    <LinkIfAny target={rowsOf(name, stored)} text={metricName(name)} />{" "}
                    {anomalies[name] && <Tag tone="warn">{t("unusual", "이상")}</Tag>}
                  </span>
                ),
              },
              {
                title: t("Value", "값"),
                numeric: true,
                value: ([, value]) => value,
                cell: ([name, value]) => metricValue(name, value),
              },
            ]}
          />
        </Card>
      ))}
    </div>
  );
}
