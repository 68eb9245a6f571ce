// The ingredients that collected keywords name.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { day, number } from "../../language/format";
import { t } from "../../language/language";
import { Field, Filters } from "../../parts/forms";
import { Link, Soft, Tag, Title } from "../../parts/layout";
import { Paged } from "../../parts/Paged";
import { joined } from "../../parts/products";

export function Trends({ values: { ingredient } }: { values: Values }): VNode {
  const title = t("Ingredient trends", "성분 트렌드");
  return (
    <>
      <Title>{title}</Title>
      <Filters>
        <Field label={t("Ingredient or family", "성분, 성분군")} name="ingredient" value={ingredient} />
      </Filters>
      <Paged
        route="trends"
        request={{ ingredient }}
        name={title}
        empty={
          ingredient
            ? t("No collected keyword names it.", "이 성분이 언급된 검색어가 없습니다.")
            : t("No collected keyword names an ingredient.", "성분이 언급된 검색어가 아직 없습니다.")
        }
        columns={[
          {
            title: t("Ingredient", "성분"),
            value: (row) => row.ingredient_name,
            cell: (row) => (
              <>
                <Link to="ingredient" values={{ name: row.family || row.ingredient_name }}>
                  {row.ingredient_name}
                </Link>
                <Soft>{row.sources.join(", ")}</Soft>
              </>
            ),
          },
          { title: t("Day", "날짜"), value: (row) => row.date, cell: (row) => day(row.date) },
          {
            title: t("Keywords", "검색어"),
            value: (row) => joined(row.keywords),
            cell: (row) => row.keywords.map((keyword) => <Tag key={keyword}>{keyword}</Tag>),
          },
          { title: t("Best rank", "최고 순위"), numeric: true, value: (row) => row.best_rank },
          { title: t("Mentions", "언급 수"), numeric: true, value: (row) => row.mentions },
          {
            title: t("Products", "상품 수"),
            numeric: true,
            value: (row) => row.product_count,
            cell: (row) => (
              <Link to="products" values={{ ingredient: row.family || row.ingredient_name }}>
                {number(row.product_count)}
              </Link>
            ),
          },
        ]}
      />
    </>
  );
}
