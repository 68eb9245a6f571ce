// One listing, and what its batch did with it.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { useRead } from "../../api/reads";
import type { quality } from "../../api/types";
import { t } from "../../language/language";
import { said } from "../../language/said";
import { errorType } from "../../language/words";
import { InBatch } from "../../parts/InBatch";
import { Loaded } from "../../parts/Loaded";
import { Card, Facts, Link, Notes, Notice, Soft, Tag } from "../../parts/layout";
import { ReadFormulas } from "./Reading";
import { StoredLabel } from "./StoredLabel";

/** The listings that are in the catalogue although they are no rows of Silver. */
const HAS_A_PAGE = /DUPLICATE|BUNDLE/;

const rowOf = (trace: quality.Trace | undefined) => trace?.product ?? trace?.rejection;

export function Listing({ values }: { values: Values }): VNode {
  const { batch_date, product_id, goods_no = "" } = values;
  const search = goods_no || product_id;
  const query = useRead("explain", { batch_date, search });
  const isWanted = (trace: quality.Trace) =>
    rowOf(trace)?.product_id === product_id && rowOf(trace)?.goods_no === goods_no;
  const traces = query.data?.traces.filter(isWanted) ?? [];
  return (
    <InBatch title={rowOf(traces[0])?.product_name_raw || t("Listing", "판매 건")}>
      {(batch) => (
        <Loaded query={query}>
          {({ notes }) =>
            traces.length > 0 ? (
              traces.map((trace, place) => <Traced key={place} trace={trace} date={batch.batch_date} />)
            ) : (
              <>
                <Notes notes={notes} />
                <Notice>
                  {t("This batch does not have that listing. ", "이 배치에는 해당 판매 건이 없습니다. ")}
                  <Link to="search" values={{ words: search }}>
                    {t("Find it in every batch", "전체 배치에서 찾기")}
                  </Link>
                </Notice>
              </>
            )
          }
        </Loaded>
      )}
    </InBatch>
  );
}

function Traced({ trace, date }: { trace: quality.Trace; date: string }): VNode {
  const { rejection } = trace;
  const row = rowOf(trace);
  const result = (
    <>
      <Tag tone={rejection ? "plain" : "info"}>{rejection ? errorType(rejection.error_type) : t("kept", "반영됨")}</Tag>{" "}
      {(!rejection || HAS_A_PAGE.test(rejection.error_type)) && (
        <Link to="product" values={{ product_id: row?.product_id }}>
          {t("Its product's page", "상품 페이지")}
        </Link>
      )}
      <Soft>{said(rejection?.residual_text ?? "")}</Soft>
    </>
  );
  return (
    <>
      <Card>
        <Facts
          facts={[
            [t("Result", "처리 결과"), result],
            [t("Brand", "브랜드"), row?.product_brand],
            [t("Goods number", "상품번호"), row?.goods_no],
            [t("Its file", "원본 파일"), row?.source_key],
          ]}
        />
      </Card>
      <Card title={t("The label", "전성분")}>
        <StoredLabel trace={trace} date={date} />
      </Card>
      {trace.matches && <ReadFormulas reading={trace.matches} />}
    </>
  );
}
