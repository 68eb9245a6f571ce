// An ingredient or a family: its facts, its share over time, and its products.

import type { VNode } from "preact";
import { changed, go, href, type Values } from "../../address";
import { read, useRead } from "../../api/reads";
import type { catalogue, normalizer } from "../../api/types";
import { day, number, percent } from "../../language/format";
import { functions } from "../../language/functions";
import { t } from "../../language/language";
import { Chart, type Point } from "../../parts/Chart";
import { Choice, Field, Filters, withAll } from "../../parts/forms";
import { InBatch } from "../../parts/InBatch";
import { FlagTags, flagsOf } from "../../parts/ingredients";
import { Loaded } from "../../parts/Loaded";
import { Card, Facts, Link, Soft } from "../../parts/layout";
import { listTitle } from "../../parts/lists";
import { IngredientTags, itemColumns } from "../../parts/products";
import { Rows, Table } from "../../parts/Table";
import { Markets } from "../labels/Markets";

const PRODUCTS_SHOWN = 10;
const MOST_ROWS = 100_000;

export function Ingredient({ values }: { values: Values }): VNode {
  const { name = "", batch_date, category } = values;
  const query = useRead("ingredient", { batch_date, name, limit: PRODUCTS_SHOWN }, { enabled: name !== "" });
  const known = query.data?.list ? listTitle(query.data.list) : query.data?.term?.ingredients.join(", ");
  return (
    <InBatch title={known || name || t("Ingredient", "성분")}>
      {() => (
        <>
          {!query.isSuccess && !query.isFetching && (
            <Filters>
              <Field label={t("Ingredient or family", "성분, 성분군")} name="name" value={name} required />
            </Filters>
          )}
          {name && (
            <Loaded query={query}>{(report) => <Report report={report} name={name} category={category} />}</Loaded>
          )}
        </>
      )}
    </InBatch>
  );
}

function Report({
  report,
  name,
  category,
}: {
  report: catalogue.IngredientReport;
  name: string;
  category?: string;
}): VNode {
  const { batch_date, entries, list, members, total } = report;
  return (
    <>
      {entries.map((entry) => entry.facts && <EntryFacts key={entry.name} facts={entry.facts} />)}
      {list && (
        <Card title={t("The family's ingredients that are in use", "이 성분군에서 쓰이는 성분")}>
          <IngredientTags names={members} />
          <Soft>{list.source}</Soft>
        </Card>
      )}
      <Usage report={report} name={name} />
      <Shares shares={report.shares} name={name} category={category} />
      {entries.length > 0 && (
        <Card title={t("Market checks", "국가별 규제 확인")}>
          <Markets labels={[{ text: entries.map((entry) => entry.name).join(", ") }]} isComplete />
        </Card>
      )}
      <Card title={t("The products that list it earliest", "전성분 앞쪽에 표기한 상품")}>
        <Rows
          name={`${name} ${batch_date}`}
          rows={report.products}
          all={async () => (await read("ingredient", { batch_date, name, limit: MOST_ROWS })).products}
          columns={itemColumns()}
        >
          <Link to="catalogue" values={{ with: name }}>
            {t(`All ${number(total)}`, `${number(total)}개 모두 보기`)}
          </Link>
        </Rows>
      </Card>
    </>
  );
}

function EntryFacts({ facts }: { facts: normalizer.Facts }): VNode {
  const flags = flagsOf(facts);
  return (
    <Card>
      <Facts
        facts={[
          [t("INCI name", "INCI명"), facts.inci_name || facts.english_name],
          [t("What it does", "배합 목적"), functions(facts.functions)],
          [t("Flags", "분류"), flags.allergen_lists.length + flags.families.length > 0 && <FlagTags flags={flags} />],
          [t("CAS numbers", "CAS 번호"), facts.cas_numbers.join(", ")],
          [t("KCIA's code", "성분 코드"), facts.kcia_code],
        ]}
      />
    </Card>
  );
}

function Usage({ report, name }: { report: catalogue.IngredientReport; name: string }): VNode {
  const { total, doubtful_total, usual_position } = report;
  const amounts = report.amounts.map(({ unit, products, least, median, most }) => (
    <div key={unit}>
      {number(median)} {unit}{" "}
      <span class="soft">
        {t(
          `(${number(least)} to ${number(most)}, on ${number(products)} labels)`,
          `(${number(least)}~${number(most)}, 상품 ${number(products)}개)`,
        )}
      </span>
    </div>
  ));
  return (
    <Card title={t("Its use", "사용 현황")}>
      <Facts
        facts={[
          [
            t("Products that have it", "함유 상품"),
            <Link key="sure" to="catalogue" values={{ with: name }}>
              {number(total)}
            </Link>,
          ],
          [
            t("Products that may have it", "함유 여부를 알 수 없는 상품"),
            <Link key="doubtful" to="catalogue" values={{ with: name, doubtful: "yes" }}>
              {number(doubtful_total)}
            </Link>,
          ],
          [t("Usual place on a label", "표기 순서(중앙값)"), usual_position !== undefined && number(usual_position)],
          [t("Usual stated amount", "표시 함량(중앙값)"), amounts.length > 0 && amounts],
          [
            t("In searches", "검색 트렌드"),
            <Link key="trends" to="trends" values={{ ingredient: name }}>
              {t("Trends", "트렌드 보기")}
            </Link>,
          ],
        ]}
      />
    </Card>
  );
}

function sharePoints(shares: catalogue.Share[]): Point[] {
  const sum = (figures: number[]) => figures.reduce((all, figure) => all + figure, 0);
  return [...Map.groupBy(shares, (share) => share.batch_date)].map(([date, ofDate]) => ({
    date,
    value: sum(ofDate.map((share) => share.products)) / sum(ofDate.map((share) => share.category_products)),
  }));
}

function Shares({ shares, name, category }: { shares: catalogue.Share[]; name: string; category?: string }): VNode {
  const categories = [...new Set(shares.map((share) => share.category))].filter(Boolean).sort();
  const chosen = shares.filter((share) => !category || share.category === category);
  const title = t("Its share over time", "함유 상품 비율 추이");
  return (
    <Card title={title}>
      <Choice
        label={t("Category", "카테고리")}
        name="category"
        value={category}
        options={withAll(categories)}
        onChange={(category) => go(changed({ category }))}
      />
      <Chart
        title={t("Share of products", "함유 상품 비율")}
        points={sharePoints(chosen)}
        format={percent}
        opens={(batch_date) => href("products", { batch_date, category, ingredient: name })}
      />
      <Table
        name={`${name} ${title}`}
        rows={chosen.toSorted(
          (one, other) => other.batch_date.localeCompare(one.batch_date) || other.products - one.products,
        )}
        first={5}
        columns={[
          { title: t("Batch", "배치"), value: (row) => row.batch_date, cell: (row) => day(row.batch_date) },
          { title: t("Category", "카테고리"), value: (row) => row.category },
          { title: t("Have it", "함유 상품"), numeric: true, value: (row) => row.products },
          { title: t("Of", "전체 상품"), numeric: true, value: (row) => row.category_products },
          { title: t("Share", "비율"), numeric: true, value: (row) => row.share, cell: (row) => percent(row.share) },
        ]}
      />
    </Card>
  );
}
