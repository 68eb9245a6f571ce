// The one search: it finds a listing in whichever batch had it last.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { useRead } from "../../api/reads";
import type { pages } from "../../api/types";
import { day } from "../../language/format";
import { t, vocabulary } from "../../language/language";
import { errorType } from "../../language/words";
import { EmptyLake } from "../../parts/InBatch";
import { Card, Empty, Link, Soft, Tag, Title } from "../../parts/layout";
import { Paged } from "../../parts/Paged";
import { Byline, completeness, Incomplete } from "../../parts/products";
import type { Column } from "../../parts/Table";

const fate = vocabulary({
  kept: ["in the catalogue", "반영됨"],
  rejected: ["rejected", "제외됨"],
  replaced: ["replaced", "다른 상품으로 대체됨"],
  removed: ["removed", "삭제됨"],
});

/** For a list that may be empty only because what is wanted is in another. */
export function NoMatch({ words }: { words: string | undefined }): VNode {
  const elsewhere = useRead("search", { words, limit: 1 }, { enabled: Boolean(words) }).data?.total;
  return (
    <>
      <p>{t("Nothing in this list matches.", "이 목록에는 조건에 맞는 항목이 없습니다.")}</p>
      {Boolean(elsewhere) && (
        <Link to="search" values={{ words }}>
          {t(`The search of every batch finds ${elsewhere}`, `전체 검색에서 ${elsewhere}건 보기`)}
        </Link>
      )}
    </>
  );
}

function columns(): Column<pages.Hit>[] {
  return [
    {
      title: t("Listing", "판매 건"),
      value: (hit) => hit.product_name_raw,
      cell: ({ product_id, goods_no, batch_date, ...hit }) => (
        <>
          <Link
            to={hit.error_type ? "listing" : "product"}
            values={{ product_id, batch_date, ...(hit.error_type && { goods_no }) }}
          >
            {hit.product_name_raw || t("(no name)", "(상품명 없음)")}
          </Link>
          <Byline parts={[hit.product_brand, goods_no]} />
        </>
      ),
    },
    { title: t("Brand", "브랜드"), value: (hit) => hit.product_brand, fileOnly: true },
    { title: t("Goods number", "상품번호"), value: (hit) => hit.goods_no, fileOnly: true },
    {
      title: t("State", "상태"),
      value: (hit) => fate(hit.fate),
      cell: (hit) => (
        <>
          <Tag tone={hit.fate === "kept" ? "info" : "plain"}>{fate(hit.fate)}</Tag>
          {!hit.error_type && <Incomplete isComplete={hit.label_complete} />}
          <Soft>{errorType(hit.error_type)}</Soft>
          {hit.successor_id && (
            <Link to="product" values={{ product_id: hit.successor_id, batch_date: undefined }}>
              → {hit.successor_name}
            </Link>
          )}
        </>
      ),
    },
    { title: t("Reason", "사유"), value: (hit) => errorType(hit.error_type), fileOnly: true },
    { title: t("Label", "전성분"), value: (hit) => completeness(hit.label_complete), fileOnly: true },
    { title: t("Last seen", "마지막 배치"), value: (hit) => hit.batch_date, cell: (hit) => day(hit.batch_date) },
  ];
}

export function Search({ values: { words = "" } }: { values: Values }): VNode {
  const isEmpty = useRead("dates").data?.items.length === 0;
  const results = words ? (
    <Paged
      route="search"
      request={{ words }}
      name={t("Search", "검색 결과")}
      columns={columns()}
      empty={t("No batch has had such a listing.", "어느 배치에도 해당하는 상품이 없습니다.")}
    />
  ) : (
    <Card>
      <Empty>{t("Type what you look for in the box above.", "위 검색창에 검색어를 입력하세요.")}</Empty>
    </Card>
  );
  return (
    <>
      <Title>{words ? t(`“${words}” in every batch`, `‘${words}’ 전체 검색`) : t("Search", "전체 검색")}</Title>
      {isEmpty ? <EmptyLake /> : results}
    </>
  );
}
