// The text on a batch's labels that is no known name.

import type { VNode } from "preact";
import { t } from "../../language/language";
import { InBatch } from "../../parts/InBatch";
import { Link } from "../../parts/layout";
import { Paged } from "../../parts/Paged";

export function UnknownPieces(): VNode {
  const title = t("Unknown pieces", "미인식 표기");
  return (
    <InBatch title={title} tabs>
      {({ batch_date }, { current }) => (
        <Paged
          route="unknown-pieces"
          request={{ batch_date }}
          name={`${title} ${batch_date}`}
          empty={t("Every piece of its labels was recognised.", "인식하지 못한 표기가 없습니다.")}
          columns={[
            {
              title: t("Piece", "표기"),
              value: (row) => row.piece,
              cell: ({ piece }) => (
                <Link to={batch_date === current ? "piece" : "rejections"} values={{ piece }}>
                  {piece}
                </Link>
              ),
            },
            { title: t("Such as", "상품 예"), value: (row) => row.example },
            { title: t("Products", "상품 수"), numeric: true, value: (row) => row.products },
          ]}
        />
      )}
    </InBatch>
  );
}
