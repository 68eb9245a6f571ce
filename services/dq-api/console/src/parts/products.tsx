// How products and their ingredients look, wherever they are listed.

import type { ComponentChildren, VNode } from "preact";
import { href } from "../address";
import type { catalogue } from "../api/types";
import { money } from "../language/format";
import { t } from "../language/language";
import { said } from "../language/said";
import { itemKind } from "../language/words";
import { Link, Soft, Tag, type Tone } from "./layout";
import type { Column } from "./Table";

const LONG_DIFFERENCE = 10;

interface Named {
  product_id: string;
  product_brand: string;
  product_name: string;
  goods_no: string;
}

export const joined = (texts: string[]): string => texts.join(" | ");

export function fullName({ product_brand, product_name }: Named): string {
  return product_name.includes(product_brand) ? product_name : `${product_brand} ${product_name}`;
}

export function Byline({ parts }: { parts: string[] }): VNode {
  return <Soft>{parts.filter(Boolean).join(" · ")}</Soft>;
}

/** The product's name as a link, and for the file its brand and number too. */
export function nameColumns<Row extends Named>(dateOf?: (row: Row) => string | undefined): Column<Row>[] {
  const cell = (row: Row) => (
    <>
      <Link to="product" values={{ product_id: row.product_id, ...(dateOf && { batch_date: dateOf(row) }) }}>
        {row.product_name}
      </Link>
      <Byline parts={[row.product_brand, row.goods_no]} />
    </>
  );
  return [
    { title: t("Product", "상품"), value: (row) => row.product_name, cell },
    { title: t("Brand", "브랜드"), value: (row) => row.product_brand, fileOnly: true },
    { title: t("Goods number", "상품번호"), value: (row) => row.goods_no, fileOnly: true },
  ];
}

interface TagsProps {
  names: string[];
  tone?: Tone;
  sign?: string;
}

export function IngredientTags({ names, tone = "plain", sign = "" }: TagsProps): VNode {
  return (
    <>
      {names.map((name) => (
        <a key={name} class={`tag ${tone}`} href={href("ingredient", { name })}>
          {sign}
          {name}
        </a>
      ))}
    </>
  );
}

interface DifferenceProps {
  added: string[];
  removed: string[];
  /** Those of `added` that are allergens, and any that only another listing has brought. */
  allergens?: string[];
}

/** A long one is folded, but never its allergens. */
export function Difference({ added, removed, allergens = [] }: DifferenceProps): VNode {
  const others = added.filter((name) => !allergens.includes(name));
  const rest = (
    <>
      <IngredientTags names={others} tone="info" sign="+ " />
      <IngredientTags names={removed} sign="− " />
    </>
  );
  return (
    <>
      {allergens.length > 0 && (
        <div>
          <span class="soft">{t("New allergens", "추가된 알레르기 성분")}</span>{" "}
          <IngredientTags names={allergens} tone="bad" sign="+ " />
        </div>
      )}
      {others.length + removed.length > LONG_DIFFERENCE ? (
        <details>
          <summary>
            {t(
              `${others.length} added, ${removed.length} removed`,
              `${others.length}개 추가, ${removed.length}개 빠짐`,
            )}
          </summary>
          {rest}
        </details>
      ) : (
        rest
      )}
    </>
  );
}

/** `undefined` is for a batch that did not record it. */
export function completeness(isComplete: boolean | undefined): string {
  if (isComplete === undefined) {
    return t("completeness not recorded", "전성분 확인 기록 없음");
  }
  return isComplete ? t("complete", "전성분 확인됨") : t("label not complete", "전성분 불완전");
}

export function Incomplete({ isComplete }: { isComplete: boolean | undefined }): VNode | null {
  return isComplete ? null : <Tag tone="warn">⚠ {completeness(isComplete)}</Tag>;
}

interface AllergensProps {
  names: string[];
  isComplete: boolean | undefined;
  children?: ComponentChildren;
}

/** It is never blank, and says "none" only of a complete label. */
export function Allergens({ names, isComplete, children }: AllergensProps): VNode {
  return (
    <>
      <IngredientTags names={names} tone="bad" />
      {names.length === 0 && isComplete && <span class="soft">{t("none", "없음")} </span>}
      <Incomplete isComplete={isComplete} />
      {children}
    </>
  );
}

export const allergensTitle = (): string => t("Allergens (Korea)", "알레르기(국내)");

/** For the file: an empty cell must not pass for "none". */
export function allergensText(names: string[], isComplete: boolean | undefined): string {
  return joined(names) || (isComplete ? t("none", "없음") : t("not known", "확인 불가"));
}

export function ItemAllergens({ item, children }: { item: catalogue.Item; children?: ComponentChildren }): VNode {
  return (
    <Allergens names={item.allergens} isComplete={item.label_complete}>
      {item.kind !== "product" && <Tag tone="info">{itemKind(item.kind)}</Tag>}
      {item.has_variants && <Tag tone="warn">{t("listings differ", "판매 건마다 성분 다름")}</Tag>}
      {children}
    </Allergens>
  );
}

export function itemColumns<Row extends catalogue.Item>(): Column<Row>[] {
  return [
    ...nameColumns<Row>(),
    {
      title: allergensTitle(),
      value: (item) => allergensText(item.allergens, item.label_complete),
      cell: (item) => (
        <ItemAllergens item={item}>
          {item.doubts.map((doubt) => (
            <Soft key={doubt}>{said(doubt)}</Soft>
          ))}
        </ItemAllergens>
      ),
    },
    { title: t("Label", "전성분"), value: (item) => completeness(item.label_complete), fileOnly: true },
    { title: t("Doubts", "판단 불가 사유"), value: (item) => joined(item.doubts.map(said)), fileOnly: true },
    { title: t("Category", "카테고리"), value: (item) => item.category },
    {
      title: t("From", "최저가"),
      numeric: true,
      value: (item) => item.lowest_price,
      cell: (item) => (
        <>
          {money(item.lowest_price, item.currency)}
          {item.unit_price !== undefined && <Soft>{`${money(item.unit_price, item.currency)}/${item.unit}`}</Soft>}
        </>
      ),
    },
    { title: t("Currency", "통화"), value: (item) => item.currency, fileOnly: true },
    { title: t("Rating", "평점"), numeric: true, value: (item) => item.rating },
  ];
}
