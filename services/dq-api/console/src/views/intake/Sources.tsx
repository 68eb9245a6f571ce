// The pages that trend keywords are collected from.

import type { VNode } from "preact";
import { useRead } from "../../api/reads";
import type { collector } from "../../api/types";
import { moment, number } from "../../language/format";
import { t } from "../../language/language";
import { said } from "../../language/said";
import { sourceState } from "../../language/words";
import { Loaded } from "../../parts/Loaded";
import { Card, Soft, Tag, Title, type Tone } from "../../parts/layout";
import { Byline, joined } from "../../parts/products";
import { type Column, Table } from "../../parts/Table";

const KEYWORDS_SHOWN = 10;

const TONES: Record<collector.State, Tone> = {
  STATE_UNSPECIFIED: "warn",
  STATE_NEVER_TRIED: "plain",
  STATE_COLLECTING: "info",
  STATE_ABANDONED: "bad",
  STATE_SUCCEEDED: "good",
  STATE_FAILED: "bad",
  STATE_HELD_BACK: "warn",
};

/** While an attempt has not ended, the newest snapshot is an earlier one's. */
function snapshotOf(source: collector.Source): collector.Snapshot | undefined {
  return ["STATE_COLLECTING", "STATE_ABANDONED"].includes(source.state) ? undefined : source.last;
}

function columns(): Column<collector.Source>[] {
  const keywords = (source: collector.Source) =>
    (snapshotOf(source)?.keywords ?? []).map((found) => `${found.rank}. ${found.keyword}`);
  return [
    {
      title: t("Source", "소스"),
      value: (source) => source.name,
      cell: (source) => (
        <>
          {source.name}
          <Byline parts={[source.kind, source.url]} />
        </>
      ),
    },
    {
      title: t("Last attempt", "마지막 수집"),
      value: (source) => `${sourceState(source.state)} ${source.last_attempt_at}`,
      cell: (source) => (
        <>
          <Tag tone={TONES[source.state]}>{sourceState(source.state)}</Tag>{" "}
          {source.last_attempt_at && moment(source.last_attempt_at)}
          <Soft>{said(snapshotOf(source)?.error_message ?? "")}</Soft>
          {source.not_before && (
            <Soft>
              {t(
                `The site asks for a wait until ${moment(source.not_before)}`,
                `사이트 요청으로 ${moment(source.not_before)}까지 대기`,
              )}
            </Soft>
          )}
        </>
      ),
    },
    {
      title: t("Schedule", "수집 주기"),
      value: ({ is_active, collect_interval_minutes: minutes }) =>
        is_active ? t(`every ${number(minutes)} minutes`, `${number(minutes)}분마다`) : t("off", "꺼짐"),
    },
    {
      title: t("Keywords", "검색어"),
      value: (source) => joined(keywords(source)),
      cell: (source) =>
        keywords(source)
          .slice(0, KEYWORDS_SHOWN)
          .map((keyword) => <Tag key={keyword}>{keyword}</Tag>),
    },
  ];
}

export function Sources(): VNode {
  const query = useRead("sources");
  const title = t("Sources", "수집 소스");
  return (
    <>
      <Title>{title}</Title>
      <Card>
        <Loaded query={query}>
          {(sources) => (
            <Table
              name={title}
              rows={sources}
              columns={columns()}
              empty={t("No source is set up.", "등록된 수집 소스가 없습니다.")}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
