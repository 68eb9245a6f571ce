// The ingredients of a batch, which its match rate counts.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { t } from "../../language/language";
import { metricName } from "../../language/metrics";
import { Choice, Filters, withAll } from "../../parts/forms";
import { InBatch } from "../../parts/InBatch";
import { Link, Tag } from "../../parts/layout";
import { Paged } from "../../parts/Paged";

export function Ingredients({ values }: { values: Values }): VNode {
  const title = t("Ingredients", "성분");
  const kinds = withAll(["matched", "unmatched"], (kind) => metricName(`ingredients_${kind}`));
  return (
    <InBatch title={title} tabs>
      {({ batch_date }) => (
        <>
          <Filters>
            <Choice label={t("INCI name", "INCI명")} name="only" value={values.only} options={kinds} />
          </Filters>
          <Paged
            route="ingredients"
            request={{ batch_date, only: values.only }}
            name={`${title} ${batch_date}`}
            columns={[
              {
                title: t("Ingredient", "성분"),
                value: (row) => row.name,
                cell: ({ name }) => (
                  <Link to="ingredient" values={{ name }}>
                    {name}
                  </Link>
                ),
              },
              {
                title: t("INCI name", "INCI명"),
                value: (row) => row.inci_name,
                cell: (row) => row.inci_name || <Tag tone="warn">{t("none", "없음")}</Tag>,
              },
              { title: t("Products", "상품 수"), numeric: true, value: (row) => row.products },
            ]}
          />
        </>
      )}
    </InBatch>
  );
}
