// The frame of every page that shows a batch: it names the batch, and lets the user choose another.

import type { ComponentChildren, VNode } from "preact";
import { changed, go, here, href } from "../address";
import { useRead } from "../api/reads";
import type { pages } from "../api/types";
import { day } from "../language/format";
import { t } from "../language/language";
import { Choice, type Option } from "./forms";
import { Loaded } from "./Loaded";
import { Card, Link, Notice, Tabs, Title } from "./layout";

interface Props {
  title: string;
  /** Whether the page is one of a batch's lists. */
  tabs?: boolean;
  children: (batch: pages.StoredDate, dates: pages.Dates) => ComponentChildren;
}

export function InBatch({ title, tabs, children }: Props): VNode {
  const query = useRead("dates");
  const date = here().values.batch_date || query.data?.current || "";
  const batch = query.data?.items.find((item) => item.batch_date === date);
  return (
    <>
      <div class="heading">
        <Title>{title}</Title>
        {query.data?.items[0] && (
          <Choice
            label={t("Batch", "기준 배치")}
            name="batch_date"
            value={date}
            options={query.data.items.map((item) => dateOption(item, query.data.current))}
            onChange={(batch_date) => go(changed({ batch_date, from: undefined }))}
          />
        )}
      </div>
      {tabs && batch && <BatchTabs batch={batch} />}
      <Loaded query={query}>
        {(dates) => {
          if (dates.items.length === 0) {
            return <EmptyLake />;
          }
          return batch ? children(batch, dates) : <NoSuchBatch date={date} />;
        }}
      </Loaded>
    </>
  );
}

export function dateOption({ batch_date, is_backfill }: pages.StoredDate, current: string): Option {
  if (batch_date === current) {
    return [batch_date, t(`${day(batch_date)} (newest)`, `${day(batch_date)} (최신)`)];
  }
  return [batch_date, is_backfill ? t(`${day(batch_date)} (backfill)`, `${day(batch_date)} (백필)`) : day(batch_date)];
}

/** The lists that the lake still has of a date. */
export function listsOf(batch: pages.StoredDate | undefined): string[] {
  const lists = {
    products: batch,
    changes: batch,
    rejections: batch?.has_rejections,
    "unknown-pieces": batch?.has_rejections,
    ingredients: batch?.has_ingredients,
  };
  return Object.entries(lists).flatMap(([view, isThere]) => (isThere ? [view] : []));
}

export function BatchTabs({ batch }: { batch: pages.StoredDate }): VNode {
  const lists: [string, string][] = [
    ["products", t("Products", "반영 상품")],
    ["changes", t("Changes", "변경 내역")],
    ["rejections", t("Error rows", "오류 행")],
    ["unknown-pieces", t("Unknown pieces", "미인식 표기")],
    ["ingredients", t("Ingredients", "성분")],
  ];
  const kept = lists.filter(([view]) => listsOf(batch).includes(view));
  return <Tabs label={t("This batch", "이 배치")} tabs={[["batch", t("Overview", "개요")], ...kept]} />;
}

function NoSuchBatch({ date }: { date: string }): VNode {
  return (
    <Notice>
      <p>
        {t(
          `The lake has no products of ${day(date)}. No batch was published for that date, or it was rolled back.`,
          `${day(date)} 배치의 상품이 없습니다. 그날 반영된 배치가 없거나 롤백되었습니다.`,
        )}
      </p>
      <a href={changed({ batch_date: undefined, from: undefined })}>{t("Show the newest batch", "최신 배치 보기")}</a>
    </Notice>
  );
}

export function EmptyLake(): VNode {
  return (
    <Card title={t("There are no products yet", "아직 상품이 없습니다")}>
      <p>
        {t(
          "Start with a spreadsheet of your own, or with a sample crawl of invented products.",
          "상품 목록 파일을 올리거나, 가상의 상품으로 만든 샘플로 먼저 둘러보세요.",
        )}
      </p>
      <div class="buttons start">
        <a class="button" href={href("upload")}>
          {t("Upload a file", "내 파일 올리기")}
        </a>
        <Link to="upload" values={{ sample: "yes" }}>
          {t("Try the sample", "샘플로 시작하기")}
        </Link>
      </div>
    </Card>
  );
}
