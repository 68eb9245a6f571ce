// A batch's rejected listings, and its products that have unknown pieces.

import type { VNode } from "preact";
import type { Values } from "../../address";
import type { quality } from "../../api/types";
import { t } from "../../language/language";
import { said } from "../../language/said";
import { ERROR_TYPES, errorType } from "../../language/words";
import { Choice, Field, Filters, withAll } from "../../parts/forms";
import { InBatch } from "../../parts/InBatch";
import { Link, Soft, Tag } from "../../parts/layout";
import { Paged } from "../../parts/Paged";
import { Byline } from "../../parts/products";
import type { Column } from "../../parts/Table";
import { NoMatch } from "../catalogue/Search";

export function listingColumns(): Column<quality.Rejection>[] {
  return [
    {
      title: t("Listing", "판매 건"),
      value: (row) => row.product_name_raw,
      cell: (row) => (
        <>
          <Link to="listing" values={{ product_id: row.product_id, goods_no: row.goods_no }}>
            {row.product_name_raw || t("(no name)", "(상품명 없음)")}
          </Link>
          <Byline parts={[row.product_brand, row.goods_no]} />
        </>
      ),
    },
    { title: t("Brand", "브랜드"), value: (row) => row.product_brand, fileOnly: true },
    { title: t("Goods number", "상품번호"), value: (row) => row.goods_no, fileOnly: true },
  ];
}

function columns(): Column<quality.Rejection>[] {
  return [
    ...listingColumns(),
    {
      title: t("Reason", "사유"),
      value: (row) => errorType(row.error_type),
      cell: (row) => (
        <>
          <Tag tone={row.error_type === "UNMAPPED_RESIDUAL" ? "warn" : "plain"}>{errorType(row.error_type)}</Tag>
          <Soft>{said(row.residual_text)}</Soft>
        </>
      ),
    },
    { title: t("Detail", "상세"), value: (row) => said(row.residual_text), fileOnly: true },
    { title: t("Label", "전성분"), value: (row) => row.product_ingredients_raw, fileOnly: true },
  ];
}

export function Rejections({ values }: { values: Values }): VNode {
  const { search, error_type, piece } = values;
  const title = t("Error rows", "오류 행");
  return (
    <InBatch title={title} tabs>
      {({ batch_date }) => (
        <>
          <Filters>
            <Field label={t("Brand or name", "브랜드, 상품명")} name="search" value={search} />
            <Choice
              label={t("Reason", "사유")}
              name="error_type"
              value={error_type}
              options={withAll(Object.keys(ERROR_TYPES), errorType)}
            />
            <Field label={t("Unknown piece", "미인식 표기")} name="piece" value={piece} />
          </Filters>
          <Paged
            route="rejections"
            request={{ batch_date, search, error_type, piece }}
            name={`${title} ${batch_date}`}
            columns={columns()}
            empty={<NoMatch words={search} />}
          />
        </>
      )}
    </InBatch>
  );
}
