// A product, a kit or a listing of options, as one batch has it.

import type { VNode } from "preact";
import { go, href, type Values, valuesOf } from "../../address";
import { ApiError } from "../../api/http";
import { useRead } from "../../api/reads";
import type { catalogue, pages, quality } from "../../api/types";
import { day, money, number, percent } from "../../language/format";
import { t } from "../../language/language";
import { said } from "../../language/said";
import { Field, Form } from "../../parts/forms";
import { InBatch } from "../../parts/InBatch";
import { Loaded } from "../../parts/Loaded";
import { Card, Facts, Link, Notice, Soft } from "../../parts/layout";
import { allergensTitle, fullName, IngredientTags, ItemAllergens, itemColumns, joined } from "../../parts/products";
import { Table } from "../../parts/Table";
import { Markets } from "../labels/Markets";
import { StoredLabel } from "../labels/StoredLabel";
import { Avoided } from "./Avoided";
import { Formulas, formulaTitle } from "./Formulas";
import { FormulaHistory, PriceHistory } from "./ProductHistory";

const NEIGHBOURS = 8;

export function Product({ values }: { values: Values }): VNode {
  const { product_id = "", batch_date } = values;
  const query = useRead("product", { batch_date, product: product_id });
  const item = query.data?.product;
  const isAbsent = query.error instanceof ApiError && query.error.status === 404;
  return (
    <InBatch title={item ? fullName(item) : t("Product", "상품")}>
      {(batch) =>
        isAbsent ? (
          <Absent id={product_id} date={batch.batch_date} />
        ) : (
          <Loaded query={query}>{(page) => page.product && <Sections page={page} item={page.product} />}</Loaded>
        )
      }
    </InBatch>
  );
}

function Absent({ id, date }: { id: string; date: string }): VNode {
  return (
    <>
      <Notice>
        {t(`The batch of ${day(date)} does not have this product. `, `${day(date)} 배치에는 이 상품이 없습니다. `)}
        <Link to="search" values={{ words: id }}>
          {t("Find it in every batch", "전체 배치에서 찾기")}
        </Link>
      </Notice>
      <FormulaHistory id={id} />
    </>
  );
}

function Sections({ page, item }: { page: pages.ProductPage; item: catalogue.Item }): VNode {
  const { batch_date } = page;
  const traced = useRead("explain", { batch_date, search: item.product_id });
  const traceOf = ({ traces }: quality.Explanation) =>
    traces.find((trace) => trace.product) ?? traces.find((trace) => trace.rejection);
  return (
    <>
      <Summary page={page} item={item} />
      <Card title={t("The label", "전성분")}>
        <Loaded query={traced}>
          {(explanation) => <StoredLabel trace={traceOf(explanation)} date={batch_date} />}
        </Loaded>
      </Card>

      <Card title={t("Market checks", "국가별 규제 확인")}>
        <Loaded query={traced}>
          {(explanation) => <MarketChecks page={page} item={item} trace={traceOf(explanation)} />}
        </Loaded>
      </Card>
      <Formulas formulas={page.formulas} item={item} />
      <Offers offers={item.offers} />
      <PriceHistory id={item.product_id} />
      {item.kind === "product" && <FormulaHistory id={item.product_id} />}
      <Similar id={item.product_id} date={batch_date} />
    </>
  );
}

function Summary({ page, item }: { page: pages.ProductPage; item: catalogue.Item }): VNode {
  const own = page.formulas.filter((formula) => !formula.is_gift).flatMap((formula) => formula.ingredients);
  const abroad = own.filter((profile) => !profile.allergen && profile.allergen_lists.length > 0);
  const otherAllergens = [...new Set(abroad.map((profile) => profile.name))];
  return (
    <Card>
      {!item.label_complete && (
        <Notice>
          <strong>
            ⚠{" "}
            {t(
              "The label is not complete: what is not listed here may be in the product all the same.",
              "전성분이 불완전합니다. 여기에 없는 성분도 들어 있을 수 있습니다.",
            )}
          </strong>
          <p>{item.doubts.map(said).join(", ")}</p>
        </Notice>
      )}
      <Facts
        facts={[
          [allergensTitle(), <ItemAllergens key="allergens" item={item} />],
          [
            t("Allergens of other lists, such as the EU's", "EU 등 다른 목록의 알레르기 성분"),
            otherAllergens.length > 0 && <IngredientTags names={otherAllergens} tone="bad" />,
          ],
          [
            t("Brand", "브랜드"),
            item.product_brand && (
              <Link to="catalogue" values={{ brand: item.product_brand }}>
                {item.product_brand}
              </Link>
            ),
          ],
          [t("Category", "카테고리"), item.category],
          [t("From", "최저가"), item.lowest_price !== undefined && money(item.lowest_price, item.currency)],
          [t("Rating", "평점"), item.rating !== undefined && number(item.rating)],
        ]}
      />
      <Avoided page={page} id={item.product_id} />
    </Card>
  );
}

/** The label, and the formulas that only other listings have. */
function MarketChecks({
  page,
  item,
  trace,
}: {
  page: pages.ProductPage;
  item: catalogue.Item;
  trace?: quality.Trace;
}): VNode {
  const row = trace?.product ?? trace?.rejection;
  const printed = row && {
    text: row.product_ingredients_raw,
    title: row.product_name_raw,
    brand: row.product_brand,
    id: "",
  };
  const isOnTheLabel = (formula: pages.SoldFormula, place: number) =>
    row && (formula.goods_numbers.includes(row.goods_no) || (place === 0 && trace?.product));
  const others = page.formulas.flatMap((formula, place) => {
    const text = formula.ingredients.map((profile) => profile.name).join(", ");
    return isOnTheLabel(formula, place) ? [] : [{ text, id: formulaTitle(formula, place, item) }];
  });
  return <Markets labels={printed ? [printed, ...others] : others} isComplete={item.label_complete} />;
}

function Offers({ offers }: { offers: catalogue.Offer[] }): VNode {
  const size = ({ size, size_unit, quantity }: catalogue.Offer) => {
    const unit = size_unit === "sheet" ? t(" sheets", "매") : `\u00a0${size_unit}`;
    const times = quantity && quantity !== 1 ? `\u00a0×\u00a0${number(quantity)}` : "";
    return size === undefined ? "" : number(size) + unit + times;
  };
  return (
    <Card title={t("Offers", "판매 정보")}>
      <Table
        name={t("Offers", "판매 정보")}
        rows={offers}
        columns={[
          {
            title: t("Listing", "판매 건"),
            value: (offer) => offer.title,
            cell: (offer) => (
              <>
                {/^https?:\/\//i.test(offer.url) ? (
                  <a href={offer.url} target="_blank" rel="noreferrer">
                    {offer.title} ↗
                  </a>
                ) : (
                  offer.title
                )}
                <Soft>{offer.goods_no}</Soft>
              </>
            ),
          },
          { title: t("Goods number", "상품번호"), value: (offer) => offer.goods_no, fileOnly: true },
          { title: t("Shop", "판매처"), value: (offer) => offer.shop },
          { title: t("Size", "용량"), value: size },
          {
            title: t("Price", "가격"),
            numeric: true,
            value: (offer) => offer.price,
            cell: (offer) => money(offer.price, offer.currency),
          },
          {
            title: t("Per ml or g", "ml·g당"),
            numeric: true,
            value: (offer) => offer.unit_price,
            cell: (offer) => money(offer.unit_price, offer.currency),
          },
          { title: t("Currency", "통화"), value: (offer) => offer.currency, fileOnly: true },
        ]}
      />
    </Card>
  );
}

function Similar({ id, date }: { id: string; date: string }): VNode {
  const query = useRead("similar", { batch_date: date, product: id, limit: NEIGHBOURS });
  const rowsOf = (similar: catalogue.Similar) =>
    similar.products.flatMap(({ product, ...likeness }) => (product ? [{ ...product, ...likeness }] : []));
  return (
    <Card title={t("Similar products", "성분이 비슷한 상품")}>
      <Loaded query={query}>
        {(similar) => (
          <Table
            name={t("Similar products", "성분이 비슷한 상품")}
            rows={rowsOf(similar)}
            columns={[
              ...itemColumns(),
              {
                title: t("Similarity", "유사도"),
                numeric: true,
                value: (row) => row.similarity,
                cell: (row) => (
                  <>
                    {percent(row.similarity)}
                    <div>
                      <Link to="compare" values={{ a: id, b: row.product_id }}>
                        {t("Compare", "비교")}
                      </Link>
                    </div>
                  </>
                ),
              },
              { title: t("It adds", "더 든 성분"), value: (row) => joined(row.adds), fileOnly: true },
              { title: t("It lacks", "없는 성분"), value: (row) => joined(row.lacks), fileOnly: true },
            ]}
          />
        )}
      </Loaded>
      <Form onSubmit={(form) => go(href("compare", { a: id, ...valuesOf(form) }))}>
        <Field
          label={t("Compare with any product", "다른 상품과 비교")}
          name="b"
          required
          placeholder={t("Name or number", "상품명이나 상품번호")}
        />
        <button type="submit" class="second">
          {t("Compare", "비교")}
        </button>
      </Form>
    </Card>
  );
}
