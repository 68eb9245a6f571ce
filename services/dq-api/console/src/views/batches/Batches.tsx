// The home page: every date with its state.

import type { VNode } from "preact";
import { href, offsetOf, type Values } from "../../address";
import { readAll, useRead } from "../../api/reads";
import type { pages, quality } from "../../api/types";
import { day } from "../../language/format";
import { t } from "../../language/language";
import { metricName, metricValue } from "../../language/metrics";
import { saidEach } from "../../language/said";
import { batchState } from "../../language/words";
import { WhyOff } from "../../parts/Action";
import { Chart } from "../../parts/Chart";
import { EmptyLake } from "../../parts/InBatch";
import { Loaded } from "../../parts/Loaded";
import { Card, Link, Notice, Soft, Tag, Title } from "../../parts/layout";
import { OnePage } from "../../parts/Paged";
import { type Column, PAGE_ROWS } from "../../parts/Table";
import { Outage } from "./Outage";
import { isRunning, pollIf, useRefreshAtEnd } from "./polling";
import { RunNew } from "./Run";
import { BACKFILL, GOLD, SILVER, StateTag, stateTone } from "./states";

const BATCHES_IN_CHARTS = 120;

export function Batches({ values }: { values: Values }): VNode {
  const dates = useRead("dates");
  const batches = useRead(
    "batches",
    { limit: PAGE_ROWS, offset: offsetOf(values) },
    { refetchInterval: ({ state }) => pollIf(state.data?.items.some(isRunning)) },
  );
  useRefreshAtEnd(batches.data?.items.some(isRunning));
  const list = (page: quality.Batches, stored: pages.Dates) => (
    <>
      <Outage notes={page.notes} />
      <Trouble batches={page.items} current={stored.current} />
      {stored.items.length === 0 ? <EmptyLake /> : <Charts dates={stored} />}
      {page.total > 0 && (
        <Card>
          <OnePage
            name={t("Batches", "배치")}
            page={{ ...page, notes: [] }}
            all={() => readAll("batches", {})}
            columns={columns(stored, page.notes.length > 0)}
          />
        </Card>
      )}
    </>
  );
  return (
    <>
      <div class="heading">
        <Title>{t("Batches", "배치")}</Title>
        {dates.data && <RunNew newest={dates.data.current} />}
      </div>
      {dates.data && <WhyOff />}
      <Loaded query={batches}>{(page) => <Loaded query={dates}>{(stored) => list(page, stored)}</Loaded>}</Loaded>
    </>
  );
}

/** The newest batch that should be published and is not. On a phone the list is far down. */
function Trouble({ batches, current }: { batches: quality.BatchMetrics[]; current: string }): VNode | null {
  const standing = batches.find(({ standing }) => standing && stateTone(standing.state) === "bad")?.standing;
  if (!standing || standing.batch_date < current) {
    return null;
  }
  const { batch_date, state } = standing;
  return (
    <Notice tone="bad">
      <strong>
        {t(`The batch of ${day(batch_date)}: ${batchState(state)}.`, `${day(batch_date)} 배치: ${batchState(state)}.`)}
      </strong>{" "}
      <Link to="batch" values={{ batch_date }}>
        {t("See why, and act", "원인 보고 조치하기")}
      </Link>
    </Notice>
  );
}

/** A rolled-back batch keeps its metrics, so only dates that the lake has are drawn. */
function Charts({ dates }: { dates: pages.Dates }): VNode {
  const recent = useRead("batches", { limit: BATCHES_IN_CHARTS }).data?.items ?? [];
  const published = new Set(dates.items.filter((item) => !item.is_backfill).map((item) => item.batch_date));
  const chart = (stage: string, metric: string) => {
    const points = recent.toReversed().flatMap(({ batch_date, stages }) => {
      const value = stages[stage]?.metrics[metric];
      return value !== undefined && published.has(batch_date) ? [{ date: batch_date, value }] : [];
    });
    return (
      <Card>
        <Chart
          title={metricName(metric)}
          points={points}
          format={(value) => metricValue(metric, value)}
          opens={(batch_date) => href("batch", { batch_date })}
        />
      </Card>
    );
  };
  return (
    <div class="grid">
      {chart(SILVER, "silver_ok")}
      {chart(SILVER, "error_rate")}
      {chart(GOLD, "match_rate")}
    </div>
  );
}

function columns(dates: pages.Dates, isCoordinatorDown: boolean): Column<quality.BatchMetrics>[] {
  const stored = new Set(dates.items.map((item) => item.batch_date));
  const metric = (stages: string[], name: string): Column<quality.BatchMetrics> => {
    const value = (batch: quality.BatchMetrics) =>
      stored.has(batch.batch_date)
        ? stages.map((stage) => batch.stages[stage]).find(Boolean)?.metrics[name]
        : undefined;
    return { title: metricName(name), numeric: true, value };
  };
  const stateOf = ({ standing }: quality.BatchMetrics) =>
    standing?.state ?? (isCoordinatorDown ? "STATE_UNSPECIFIED" : undefined);
  const noBatch = t("no batch yet", "배치 실행 전");
  return [
    {
      title: t("Batch", "배치"),
      value: (batch) => batch.batch_date,
      cell: ({ batch_date }) => (
        <Link to="batch" values={{ batch_date }}>
          {day(batch_date)}
        </Link>
      ),
    },
    {
      title: t("State", "상태"),
      value: (batch) => batchState(stateOf(batch) ?? noBatch),
      cell: (batch) => {
        const state = stateOf(batch);
        return (
          <>
            {state ? <StateTag state={state} /> : <Tag>{noBatch}</Tag>}
            <Cautions batch={batch} />
            {batch.standing?.detail && <Soft>{saidEach(batch.standing.detail)}</Soft>}
          </>
        );
      },
    },
    metric([SILVER, BACKFILL], "bronze_loaded"),
    metric([SILVER, BACKFILL], "silver_ok"),
    metric([SILVER, BACKFILL], "labels_incomplete"),
    metric([GOLD], "products_new"),
    metric([GOLD], "products_removed"),
    metric([GOLD], "products_reformulated"),
  ];
}

function Cautions({ batch }: { batch: quality.BatchMetrics }): VNode {
  const anomalies = Object.values(batch.stages).flatMap((stage) => Object.keys(stage.anomalies)).length;
  const hasWarned = [1, 3].includes(batch.stages.bronze_gate?.metrics.gate_status ?? 0);
  return (
    <>
      {hasWarned && <Tag tone="warn">{t("the gate warns", "입력 검사 경고")}</Tag>}
      {anomalies > 0 && <Tag tone="warn">{t(`${anomalies} unusual`, `이상 지표 ${anomalies}개`)}</Tag>}
    </>
  );
}
