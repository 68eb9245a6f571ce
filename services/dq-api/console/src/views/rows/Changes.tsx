// What differs between any two batches.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { useRead } from "../../api/reads";
import type { pages, quality } from "../../api/types";
import { day, NONE } from "../../language/format";
import { t } from "../../language/language";
import { metricName } from "../../language/metrics";
import { changeCause, changeType, field } from "../../language/words";
import { Choice, Field, Filters, withAll } from "../../parts/forms";
import { dateOption, InBatch } from "../../parts/InBatch";
import { Loaded } from "../../parts/Loaded";
import { Link, Soft, Tag } from "../../parts/layout";
import { Paged } from "../../parts/Paged";
import { completeness, Difference, Incomplete, joined, nameColumns } from "../../parts/products";
import type { Column } from "../../parts/Table";
import { NoMatch } from "../catalogue/Search";

export function Changes({ values }: { values: Values }): VNode {
  // It names the batch that this one was compared with when it ran.
  const logged = useRead("changes", { batch_date: values.batch_date, limit: 1 });
  return (
    <InBatch title={t("Changes", "변경 내역")} tabs>
      {({ batch_date }, dates) => (
        <Loaded query={logged}>
          {({ from }) => <Between values={values} from={values.from || from} date={batch_date} dates={dates} />}
        </Loaded>
      )}
    </InBatch>
  );
}

interface Props {
  values: Values;
  /** Empty for the first batch. */
  from: string;
  date: string;
  dates: pages.Dates;
}

function Between({ values, from, date, dates }: Props): VNode {
  const { search, change_type, cause, only } = values;
  const earlier = dates.items.filter((item) => item.batch_date < date);
  const choices = earlier.map((item) => dateOption(item, dates.current));
  const compared = from
    ? t(`From ${day(from)} to ${day(date)}`, `${day(from)} → ${day(date)}`)
    : t(
        `${day(date)} was the first batch, so all of its products are new`,
        `${day(date)} 배치가 첫 배치여서 모든 상품이 신규입니다`,
      );
  return (
    <>
      <Filters>
        {choices.length > 0 && (
          <Choice
            label={t("Compare with", "비교할 배치")}
            name="from"
            value={from}
            options={from ? choices : [["", NONE], ...choices]}
          />
        )}
        <Field label={t("Brand or name", "브랜드, 상품명")} name="search" value={search} />
        <Choice
          label={t("Change", "구분")}
          name="change_type"
          value={change_type}
          options={withAll(["NEW", "REMOVED", "CHANGED"], changeType)}
        />
        <Choice
          label={t("Ingredients changed by", "성분이 바뀐 원인")}
          name="cause"
          value={cause}
          options={withAll(["label", "reference"], changeCause)}
        />
        <Choice
          label={t("Only", "조건")}
          name="only"
          value={only}
          options={withAll(["gained_allergens", "renamed"], (kind) => metricName(`products_${kind}`))}
        />
      </Filters>
      <Paged
        route="changes"
        request={{ batch_date: date, from, search, change_type, cause, only }}
        name={[t("Changes", "변경 내역"), from, date].filter(Boolean).join(" ")}
        above={() => <h2>{compared}</h2>}
        columns={columns(from, date)}
        empty={<NoMatch words={search} />}
      />
    </>
  );
}

function columns(from: string, date: string): Column<quality.Change>[] {
  const renamed = (row: quality.Change) => (
    <Soft>
      {row.renamed_from && (
        <Link to="product" values={{ product_id: row.renamed_from, batch_date: from }}>
          {t("Its earlier name", "이름이 바뀌기 전 상품")}
        </Link>
      )}
      {row.renamed_to && (
        <Link to="product" values={{ product_id: row.renamed_to, batch_date: date }}>
          {t("Its new name", "이름이 바뀐 상품")}
        </Link>
      )}
    </Soft>
  );
  return [
    ...nameColumns<quality.Change>((row) => (row.change_type === "REMOVED" ? from : date)),
    {
      title: t("Change", "구분"),
      value: (row) => changeType(row.change_type),
      cell: (row) => (
        <>
          <Tag tone={row.change_type === "REMOVED" ? "plain" : "info"}>{changeType(row.change_type)}</Tag>
          <Soft>{row.changed_fields.map(field).join(", ")}</Soft>
          {row.ingredients_cause === "reference" && (
            <Soft>{t("Only the dictionary changed", "전성분은 그대로이고 사전이 바뀜")}</Soft>
          )}
          {renamed(row)}
        </>
      ),
    },
    {
      title: t("Ingredients", "성분"),
      cell: (row) => (
        <>
          <Difference added={row.ingredients_added} removed={row.ingredients_removed} allergens={row.allergens_added} />
          <Incomplete isComplete={row.label_complete} />
        </>
      ),
    },
    { title: t("Added", "추가된 성분"), value: (row) => joined(row.ingredients_added), fileOnly: true },
    { title: t("Removed", "빠진 성분"), value: (row) => joined(row.ingredients_removed), fileOnly: true },
    {
      title: t("Allergens added", "추가된 알레르기 성분"),
      value: (row) => joined(row.allergens_added),
      fileOnly: true,
    },
    { title: t("Label", "전성분"), value: (row) => completeness(row.label_complete), fileOnly: true },
    { title: t("Cause", "원인"), value: (row) => changeCause(row.ingredients_cause), fileOnly: true },
  ];
}
