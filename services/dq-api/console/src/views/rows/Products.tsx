// A batch's rows of Silver.

import type { VNode } from "preact";
import type { Values } from "../../address";
import type { quality } from "../../api/types";
import { t } from "../../language/language";
import { Choice, Field, Filters, withAll } from "../../parts/forms";
import { InBatch } from "../../parts/InBatch";
import { Soft, Tag } from "../../parts/layout";
import { Paged } from "../../parts/Paged";
import {
  Allergens,
  allergensText,
  allergensTitle,
  completeness,
  IngredientTags,
  joined,
  nameColumns,
} from "../../parts/products";
import type { Column } from "../../parts/Table";
import { NoMatch } from "../catalogue/Search";

function columns(): Column<quality.Product>[] {
  const ofAnyListing = (row: quality.Product) => [...row.allergens, ...row.variant_allergens];
  return [
    ...nameColumns<quality.Product>(),
    {
      title: allergensTitle(),
      value: (row) => allergensText(ofAnyListing(row), row.label_complete),
      cell: (row) => (
        <>
          {(row.allergens.length > 0 || row.variant_allergens.length === 0 || !row.label_complete) && (
            <Allergens names={row.allergens} isComplete={row.label_complete} />
          )}
          {row.has_variants && <Tag tone="warn">{t("listings differ", "판매 건마다 성분 다름")}</Tag>}
          {row.variant_allergens.length > 0 && (
            <Soft>
              {t("Other listings have", "다른 판매 건에 함유")}{" "}
              <IngredientTags names={row.variant_allergens} tone="bad" />
            </Soft>
          )}
          {row.unknown_pieces.length > 0 && (
            <Soft>
              {t("Not recognised", "미인식 표기")}: {row.unknown_pieces.join(", ")}
            </Soft>
          )}
        </>
      ),
    },
    { title: t("Label", "전성분"), value: (row) => completeness(row.label_complete), fileOnly: true },
    { title: t("Category", "카테고리"), value: (row) => row.category },
    { title: t("Ingredients", "성분 수"), numeric: true, value: (row) => row.product_ingredients.length },
    { title: t("Standard names", "표준 성분명"), value: (row) => joined(row.product_ingredients), fileOnly: true },
  ];
}

export function Products({ values }: { values: Values }): VNode {
  const { search, category, ingredient, only } = values;
  const title = t("Products", "반영 상품");
  const kinds = (kind: string) =>
    kind === "incomplete" ? t("Label not complete", "전성분 불완전") : t("Listings differ", "판매 건마다 성분 다름");
  return (
    <InBatch title={title} tabs>
      {({ batch_date }) => (
        <>
          <Filters>
            <Field label={t("Brand or name", "브랜드, 상품명")} name="search" value={search} />
            <Field label={t("Ingredient or family", "성분, 성분군")} name="ingredient" value={ingredient} />
            <Choice
              label={t("Label", "전성분")}
              name="only"
              value={only}
              options={withAll(["incomplete", "variants"], kinds)}
            />
            {category && <Field label={t("Category", "카테고리")} name="category" value={category} />}
          </Filters>
          <Paged
            route="products"
            request={{ batch_date, search, category, ingredient, only }}
            name={`${title} ${batch_date}`}
            columns={columns()}
            empty={<NoMatch words={search} />}
          />
        </>
      )}
    </InBatch>
  );
}
