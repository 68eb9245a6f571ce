// A product through all batches. The whole history is fetched, so that no change falls between two pages.

import type { VNode } from "preact";
import { href } from "../../address";
import { useAll } from "../../api/reads";
import type { pages, quality } from "../../api/types";
import { day, money } from "../../language/format";
import { t } from "../../language/language";
import { changeCause } from "../../language/words";
import { Chart, type Point } from "../../parts/Chart";
import { Loaded } from "../../parts/Loaded";
import { Card, Link, Soft } from "../../parts/layout";
import { completeness, Difference, Incomplete, joined } from "../../parts/products";
import { Table } from "../../parts/Table";

/** Batches in a row in which a product had one name and one formula. */
interface Period {
  first: quality.Product;
  last: quality.Product;
  before?: quality.Product;
}

function periodsOf(newestFirst: quality.Product[]): Period[] {
  const key = (row: quality.Product) => JSON.stringify([row.product_id, row.product_ingredients, row.label_complete]);
  const periods: Period[] = [];
  for (const row of newestFirst.toReversed()) {
    const [latest] = periods;
    if (latest && key(latest.last) === key(row)) {
      latest.last = row;
    } else {
      periods.unshift({ first: row, last: row, before: latest?.last });
    }
  }
  return periods;
}

function onlyIn(row: quality.Product | undefined, other: quality.Product | undefined): string[] {
  return row && other ? row.product_ingredients.filter((name) => !other.product_ingredients.includes(name)) : [];
}

function cause({ first, before }: Period): string {
  if (!before) {
    return t("First seen", "최초 수집");
  }
  if (joined(first.product_ingredients) === joined(before.product_ingredients)) {
    return first.product_id === before.product_id ? "" : t("Renamed", "이름 변경");
  }
  return changeCause(first.product_ingredients_raw === before.product_ingredients_raw ? "reference" : "label");
}

export function FormulaHistory({ id }: { id: string }): VNode {
  const query = useAll("product-history", { product_id: id });
  const title = t("Formula history", "성분 변경 이력");
  return (
    <Card title={title}>
      <Loaded query={query}>
        {(rows) => (
          <Table
            name={title}
            rows={periodsOf(rows)}
            empty={t("No batch has had this product.", "이 상품이 있었던 배치가 없습니다.")}
            columns={[
              {
                title: t("Since", "기간"),
                value: ({ first }) => first.batch_date,
                cell: ({ first, last }) => (
                  <>
                    <Link to="product" values={{ product_id: first.product_id, batch_date: first.batch_date }}>
                      {day(first.batch_date)}
                    </Link>
                    {last.batch_date !== first.batch_date && <Soft>~ {day(last.batch_date)}</Soft>}
                  </>
                ),
              },
              { title: t("Until", "종료"), value: ({ last }) => last.batch_date, fileOnly: true },
              { title: t("Name", "상품명"), value: ({ first }) => first.product_name },
              {
                title: t("Ingredients", "성분"),
                cell: ({ first, before }) => {
                  const added = onlyIn(first, before);
                  return (
                    <>
                      <Difference
                        added={added}
                        removed={onlyIn(before, first)}
                        allergens={added.filter((name) => first.allergens.includes(name))}
                      />
                      <Incomplete isComplete={first.label_complete} />
                    </>
                  );
                },
              },
              {
                title: t("Added", "추가된 성분"),
                value: ({ first, before }) => joined(onlyIn(first, before)),
                fileOnly: true,
              },
              {
                title: t("Removed", "빠진 성분"),
                value: ({ first, before }) => joined(onlyIn(before, first)),
                fileOnly: true,
              },
              { title: t("Label", "전성분"), value: ({ first }) => completeness(first.label_complete), fileOnly: true },
              { title: t("Cause", "원인"), value: cause },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function lowestByDate(prices: pages.Price[]): Point[] {
  const byDate = Map.groupBy(prices, (price) => price.batch_date);
  return [...byDate].map(([date, ofDate]) => ({ date, value: Math.min(...ofDate.map((offer) => offer.price)) }));
}

export function PriceHistory({ id }: { id: string }): VNode {
  const query = useAll("prices", { product_id: id });
  const title = t("Price history", "가격 변동");
  return (
    <Card title={title}>
      <Loaded query={query}>
        {(prices) => (
          <>
            {[...Map.groupBy(prices, (price) => price.currency)].map(([currency, inCurrency]) => (
              <Chart
                key={currency}
                title={t("Lowest price", "최저가")}
                points={lowestByDate(inCurrency)}
                format={(value) => money(value, currency)}
                opens={(batch_date) => href("product", { product_id: id, batch_date })}
              />
            ))}
            <Table
              name={title}
              rows={prices.toReversed()}
              first={3}
              empty={t("No batch has had a price for it.", "수집된 가격이 없습니다.")}
              columns={[
                { title: t("Batch", "배치"), value: (row) => row.batch_date, cell: (row) => day(row.batch_date) },
                { title: t("Shop", "판매처"), value: (row) => row.shop },
                { title: t("Goods number", "상품번호"), value: (row) => row.goods_no },
                {
                  title: t("Price", "가격"),
                  numeric: true,
                  value: (row) => row.price,
                  cell: (row) => money(row.price, row.currency),
                },
                { title: t("Currency", "통화"), value: (row) => row.currency, fileOnly: true },
              ]}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}
