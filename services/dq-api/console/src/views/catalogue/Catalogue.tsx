// Finds products by what they have and lack.

import { useMutation } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { changed, offsetOf, type Values, valuesOf } from "../../address";
import { type Request, read, useRead } from "../../api/reads";
import type { catalogue } from "../../api/types";
import { number } from "../../language/format";
import { t, vocabulary } from "../../language/language";
import { Check, Choice, Field, Filters, Lines, withAll } from "../../parts/forms";
import { InBatch } from "../../parts/InBatch";
import { Failure, Loaded } from "../../parts/Loaded";
import { Card, Notice, Soft } from "../../parts/layout";
import { listTitle, useLists } from "../../parts/lists";
import { OnePage } from "../../parts/Paged";
import { itemColumns } from "../../parts/products";
import { PAGE_ROWS } from "../../parts/Table";
import { avoidList, linesOf } from "../../settings";
import { NoMatch } from "./Search";

const MOST_ROWS = 100_000;

const order = vocabulary({
  name: ["Name", "이름순"],
  price: ["Price", "낮은 가격순"],
  unit_price: ["Price per ml or g", "용량당 가격순"],
  rating: ["Rating", "평점순"],
});

export function Catalogue({ values }: { values: Values }): VNode {
  return (
    <InBatch title={t("Catalogue", "상품 찾기")}>
      {({ batch_date }) => (
        <>
          <Conditions values={values} date={batch_date} />
          <Results values={values} request={requestOf(values, batch_date)} />
        </>
      )}
    </InBatch>
  );
}

function requestOf(values: Values, batch_date: string): Request<"find"> {
  const { words, brand, category, shop, sort, max_price } = values;
  return {
    batch_date,
    words,
    brand,
    category,
    shop,
    sort,
    max_price: max_price ? Number(max_price) : undefined,
    with: [...linesOf(values.with), ...linesOf(values.with_families)],
    without: [...linesOf(values.without), ...linesOf(values.without_families)],
    doubtful: Boolean(values.doubtful),
  };
}

function Conditions({ values, date }: { values: Values; date: string }): VNode {
  const { categories = [], shops = [] } = useRead("find", { batch_date: date, limit: 1 }).data ?? {};
  const example = t("One a line, or with commas: panthenol, 세라마이드", "줄바꿈이나 쉼표로 구분: 판테놀, 세라마이드");
  return (
    <Filters>
      <Field label={t("Name", "상품명")} name="words" value={values.words} />
      <Field label={t("Brand", "브랜드")} name="brand" value={values.brand} />
      <Choice label={t("Category", "카테고리")} name="category" value={values.category} options={withAll(categories)} />
      {(shops.length > 1 || values.shop) && (
        <Choice label={t("Shop", "판매처")} name="shop" value={values.shop} options={withAll(shops)} />
      )}
      <Field label={t("Highest price", "최대 가격")} name="max_price" type="number" value={values.max_price} />
      <Choice
        label={t("Order", "정렬")}
        name="sort"
        value={values.sort}
        options={["name", "price", "unit_price", "rating"].map((key) => [key, order(key)])}
      />
      <div class="grid wide">
        <div>
          <Lines label={t("Must have", "포함할 성분")} name="with" value={values.with} placeholder={example} />
          <Families label={t("Families to have", "포함할 성분군 고르기")} name="with_families" values={values} />
        </div>
        <div>
          <Lines
            label={t("Must be free of", "피할 성분")}
            name="without"
            value={values.without}
            placeholder={t("Such as fragrance, linalool", "예: 향료, 리날룰")}
          />
          <Families label={t("Families to avoid", "피할 성분군 고르기")} name="without_families" values={values} />
          <AvoidList />
        </div>
      </div>
    </Filters>
  );
}

function Families({ label, name, values }: { label: string; name: string; values: Values }): VNode {
  const chosen = linesOf(values[name]);
  const lists = useLists().all.filter((list) =>
    ["KIND_FAMILY", "KIND_UV_FILTERS", "KIND_ALLERGENS"].includes(list.kind),
  );
  return (
    <details open={chosen.length > 0}>
      <summary>{label}</summary>
      {lists.map((list) => (
        <Check key={list.id} name={name} value={list.id} label={listTitle(list)} checked={chosen.includes(list.id)} />
      ))}
    </details>
  );
}

/** The browser keeps it. A product's page and a checked file show what they have of it. */
function AvoidList(): VNode {
  const [saved, setSaved] = useState(avoidList.get);
  const saving = useMutation({
    mutationFn: async (form: HTMLFormElement) => {
      const { without, without_families } = valuesOf(form);
      const avoid = [...linesOf(without), ...linesOf(without_families)];
      // A name that is not known would make every page that uses the list fail.
      await read("normalize", { avoid });
      avoidList.set(avoid.join("\n"));
      setSaved(avoidList.get());
    },
  });
  return (
    <div class="buttons start">
      <button type="button" class="quiet" onClick={({ currentTarget: { form } }) => form && saving.mutate(form)}>
        {t("Save as my avoid list", "내 회피 목록으로 저장")}
      </button>
      <span role="status">
        {saved && (
          <a href={changed({ without: saved, without_families: undefined })}>
            {t("Apply my avoid list", "내 회피 목록 적용")}
          </a>
        )}
      </span>
      {saving.error && <Failure error={saving.error} />}
    </div>
  );
}

function Results({ values, request }: { values: Values; request: Request<"find"> }): VNode {
  const query = useRead("find", { ...request, limit: PAGE_ROWS, offset: offsetOf(values) });
  const pageOf = (found: catalogue.Found) =>
    request.doubtful
      ? { total: found.doubtful_total, items: found.doubtful }
      : { total: found.total, items: found.products };
  return (
    <Card>
      <Loaded query={query}>
        {(found) => (
          <>
            <Terms terms={found.terms} />
            <Doubtful found={found} isShown={Boolean(request.doubtful)} />
            <OnePage
              name={`${t("Catalogue", "상품 목록")} ${found.batch_date}`}
              page={pageOf(found)}
              all={async () => pageOf(await read("find", { ...request, limit: MOST_ROWS })).items}
              columns={itemColumns()}
              empty={<NoMatch words={values.words} />}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** Only those that were read as something else than was typed. */
function Terms({ terms }: { terms: catalogue.Term[] }): VNode {
  const { titleOf } = useLists();
  const readings = terms
    .map((term) => ({
      term,
      meaning: term.list
        ? t(`the family “${titleOf(term.list)}”`, `‘${titleOf(term.list)}’ 성분군`)
        : term.ingredients.join(", "),
    }))
    .filter(({ term, meaning }) => term.text !== meaning);
  return <Soft>{readings.map(({ term, meaning }) => `${term.text} → ${meaning}`).join(" · ")}</Soft>;
}

function Doubtful({ found, isShown }: { found: catalogue.Found; isShown: boolean }): VNode | null {
  const [sure, doubtful] = [number(found.total), number(found.doubtful_total)];
  if (isShown) {
    return (
      <Notice>
        {t(
          "The labels of these products do not settle whether they match. ",
          "전성분만으로는 조건에 맞는지 판단할 수 없는 상품입니다. ",
        )}
        <a href={changed({ doubtful: undefined })}>
          {t(`Show the ${sure} that surely do`, `확실한 상품 ${sure}개 보기`)}
        </a>
      </Notice>
    );
  }
  if (found.doubtful_total === 0) {
    return null;
  }
  return (
    <Notice>
      {t(
        "For some more products, the label does not settle it. ",
        "전성분만으로는 판단할 수 없는 상품이 더 있습니다. ",
      )}
      <a href={changed({ doubtful: "yes" })}>
        {t(`Show the ${doubtful} doubtful`, `판단 불가 상품 ${doubtful}개 보기`)}
      </a>
    </Notice>
  );
}
