// The feeds: each day, with files or not, and every file that arrived.

import type { VNode } from "preact";
import { useRead } from "../../api/reads";
import type { feeds } from "../../api/types";
import { counted, day, moment, number } from "../../language/format";
import { t } from "../../language/language";
import { said } from "../../language/said";
import { fileFate } from "../../language/words";
import { Loaded } from "../../parts/Loaded";
import { Card, Empty, Notes, Notice, Soft, Tag, Title, type Tone } from "../../parts/layout";
import { Byline, joined } from "../../parts/products";
import { type Column, Table } from "../../parts/Table";

const ROWS_SHOWN = 10;

const TONES: Record<feeds.Fate, Tone> = {
  FATE_UNSPECIFIED: "warn",
  FATE_LOADED: "good",
  FATE_REPEATED: "plain",
  FATE_REPLACED: "info",
  FATE_REFUSED: "bad",
  FATE_IN_CONFLICT: "bad",
  FATE_FAILED: "bad",
};

export function Feeds(): VNode {
  const query = useRead("feeds");
  return (
    <>
      <Title>{t("Feeds", "피드")}</Title>
      <Loaded query={query}>
        {(all) =>
          all.length > 0 ? (
            all.map((feed) => <Feed key={feed.name} feed={feed} />)
          ) : (
            <Empty>{t("No feed is declared.", "등록된 피드가 없습니다.")}</Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Feed({ feed }: { feed: feeds.FeedState }): VNode {
  if (feed.error) {
    return (
      <Card title={feed.name}>
        <Notes notes={[feed.error]} tone="bad" />
      </Card>
    );
  }
  const overdue = counted(feed.overdue.length, "file", "개");
  return (
    <Card title={feed.name}>
      <Byline parts={[feed.file_pattern, feed.time_zone, feed.table]} />
      {feed.overdue.length > 0 && (
        <Notice tone="bad">
          {t(`Overdue in the last 7 days: ${overdue}.`, `최근 7일 동안 도착하지 않은 파일이 ${overdue} 있습니다.`)}
        </Notice>
      )}
      {feed.arrivals.length + feed.days.length === 0 ? (
        <Empty>{t("No file has arrived yet.", "아직 도착한 파일이 없습니다.")}</Empty>
      ) : (
        <>
          <h3>{t("Days", "날짜별 현황")}</h3>
          <Table
            name={t(`${feed.name} days`, `${feed.name} 날짜별 현황`)}
            rows={feed.calendar}
            columns={dayColumns()}
            first={ROWS_SHOWN}
          />
          <h3>{t("Arrivals", "도착 기록")}</h3>
          <Table
            name={t(`${feed.name} arrivals`, `${feed.name} 도착 기록`)}
            rows={feed.arrivals}
            columns={arrivalColumns()}
            first={ROWS_SHOWN}
          />
        </>
      )}
    </Card>
  );
}

/** A day of hourly files names its hours, or counts them if they are many. */
function periods(batches: string[]): string {
  const hours = batches.flatMap((batch) => batch.split("_").slice(1));
  if (hours.length > 4) {
    return ` ${counted(hours.length, "file", "개")}`;
  }
  return hours.map((hour) => t(` ${hour}:00`, ` ${hour}시`)).join(",");
}

function troubles(of: feeds.FeedDay): [string, Tone][] {
  const kinds: [string[], string, Tone][] = [
    [of.refused, fileFate("FATE_REFUSED"), "bad"],
    [of.in_conflict, fileFate("FATE_IN_CONFLICT"), "bad"],
    [of.overdue, t("overdue", "미도착"), "warn"],
    [of.repeated, fileFate("FATE_REPEATED"), "plain"],
  ];
  const found = kinds
    .filter(([batches]) => batches.length > 0)
    .map(([batches, word, tone]): [string, Tone] => [word + periods(batches), tone]);
  return of.loaded.length === 0 ? [[t("no file", "파일 없음"), "warn"], ...found] : found;
}

function dayColumns(): Column<feeds.FeedDay>[] {
  return [
    { title: t("Day", "날짜"), value: (row) => row.date, cell: (row) => day(row.date) },
    {
      title: t("To look at", "확인할 사항"),
      value: (row) => joined(troubles(row).map(([text]) => text)),
      cell: (row) =>
        troubles(row).map(([text, tone]) => (
          <Tag key={text} tone={tone}>
            {text}
          </Tag>
        )),
    },
    { title: t("Files", "적재 파일"), numeric: true, value: (row) => row.loaded.length },
    { title: t("Rows", "행 수"), numeric: true, value: (row) => row.rows },
  ];
}

function arrivalColumns(): Column<feeds.Arrival>[] {
  return [
    { title: t("File", "파일"), value: (row) => row.file_name },
    {
      title: t("Result", "결과"),
      value: (row) => fileFate(row.fate),
      cell: (row) => (
        <>
          <Tag tone={TONES[row.fate]}>{fileFate(row.fate)}</Tag>
          <Soft>{said(row.cause)}</Soft>
        </>
      ),
    },
    { title: t("Cause", "사유"), value: (row) => said(row.cause), fileOnly: true },
    { title: t("Arrived", "도착 시각"), value: (row) => row.arrived_at, cell: (row) => moment(row.arrived_at) },
    {
      title: t("Rows", "행 수"),
      numeric: true,
      value: (row) => row.rows,
      cell: (row) => number(row.rows || undefined),
    },
  ];
}
