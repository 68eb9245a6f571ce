// Two products, side by side.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { useRead } from "../../api/reads";
import type { catalogue } from "../../api/types";
import { money, percent } from "../../language/format";
import { t } from "../../language/language";
import { Field, Filters } from "../../parts/forms";
import { InBatch } from "../../parts/InBatch";
import { Loaded } from "../../parts/Loaded";
import { Card, Empty, Facts, Link, Tag } from "../../parts/layout";
import { allergensTitle, fullName, ItemAllergens } from "../../parts/products";
import { type Column, Table } from "../../parts/Table";

export function Compare({ values }: { values: Values }): VNode {
  const { a, b, batch_date } = values;
  const hasBoth = Boolean(a && b);
  const query = useRead("compare", { batch_date, a, b }, { enabled: hasBoth });
  // An id says nothing to a person.
  const shown = (asked: string | undefined, item: catalogue.Item | undefined) =>
    item && item.product_id === asked ? fullName(item) : asked;
  const hint = t("Name or number", "상품명이나 상품번호");
  return (
    <InBatch title={t("Compare two products", "상품 비교")}>
      {() => (
        <>
          <Filters>
            <Field
              label={t("Product A", "상품 A")}
              name="a"
              value={shown(a, query.data?.a)}
              placeholder={hint}
              required
            />
            <Field
              label={t("Product B", "상품 B")}
              name="b"
              value={shown(b, query.data?.b)}
              placeholder={hint}
              required
            />
          </Filters>
          {hasBoth ? (
            <Loaded query={query}>{(comparison) => <Sides comparison={comparison} />}</Loaded>
          ) : (
            <Empty>{t("Name two products.", "비교할 상품 두 개를 입력하세요.")}</Empty>
          )}
        </>
      )}
    </InBatch>
  );
}

function Side({ letter, item }: { letter: string; item: catalogue.Item }): VNode {
  return (
    <Card
      title={
        <>
          {letter} ·{" "}
          <Link to="product" values={{ product_id: item.product_id }}>
            {fullName(item)}
          </Link>
        </>
      }
    >
      <Facts
        facts={[
          [allergensTitle(), <ItemAllergens key="allergens" item={item} />],
          [t("From", "최저가"), item.lowest_price !== undefined && money(item.lowest_price, item.currency)],
        ]}
      />
    </Card>
  );
}

function placeText(place: catalogue.Place | undefined): string {
  switch (place?.presence) {
    case "yes":
      return [t(`No. ${place.position}`, `${place.position}번째`), place.amount].filter(Boolean).join(" · ");
    case "no":
      return t("no", "없음");
    default:
      return t("may have it", "있을 수 있음");
  }
}

function Sides({ comparison }: { comparison: catalogue.Comparison }): VNode {
  const { a, b, similarity, ingredients } = comparison;
  const side = (key: "a" | "b"): Column<catalogue.ComparedIngredient> => ({
    title: `${key.toUpperCase()} · ${comparison[key]?.product_name}`,
    value: (row) => placeText(row[key]),
    cell: (row) => {
      const text = placeText(row[key]);
      if (row[key]?.presence === "no") {
        return <span class="soft">{text}</span>;
      }
      const isShared = row.a?.presence === row.b?.presence;
      return row[key]?.presence === "yes" ? (
        <Tag tone={isShared ? "plain" : "info"}>{text}</Tag>
      ) : (
        <Tag tone="warn">{text}</Tag>
      );
    },
  });
  return (
    <>
      <div class="grid">
        {a && <Side letter="A" item={a} />}
        {b && <Side letter="B" item={b} />}
      </div>
      <Card title={t(`Their formulas are ${percent(similarity)} alike`, `성분 유사도 ${percent(similarity)}`)}>
        <Table
          name={t("Comparison", "상품 비교")}
          rows={ingredients}
          first={ingredients.length}
          columns={[
            {
              title: t("Ingredient", "성분"),
              value: (row) => row.name,
              cell: ({ name, allergen }) => (
                <>
                  <Link to="ingredient" values={{ name }}>
                    {name}
                  </Link>{" "}
                  {allergen && <Tag tone="bad">{t("allergen", "알레르기")}</Tag>}
                </>
              ),
            },
            {
              title: t("Allergen", "알레르기 유발성분"),
              value: (row) => (row.allergen ? t("yes", "해당") : ""),
              fileOnly: true,
            },
            side("a"),
            side("b"),
          ]}
        />
      </Card>
    </>
  );
}
