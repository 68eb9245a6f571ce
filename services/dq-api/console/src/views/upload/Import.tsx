// Imports a file as a shop, and runs the batch that takes it in.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { read } from "../../api/reads";
import type { gate } from "../../api/types";
import { write } from "../../api/writes";
import { counted, day } from "../../language/format";
import { t } from "../../language/language";
import { Action, type Preview } from "../../parts/Action";
import { Check, Field } from "../../parts/forms";
import { Link, Notes, Notice } from "../../parts/layout";
import { Table } from "../../parts/Table";
import { follow, nextDate } from "../batches/Run";
import type { Mapping } from "./Columns";

const NOTES_SHOWN = 10;

/** A file as a request has it. */
export interface Sent {
  file: { name: string; content: string; encoding: string };
  columns: Mapping;
}

function Planned({ plan, date }: { plan: gate.ImportProductsResponse; date: string }): VNode {
  const products = counted(plan.rows, "product", "개");
  const column = (name: string, title: string) => ({
    title,
    value: (product: gate.ImportedProduct) => product.fields[name] ?? "",
  });
  return (
    <>
      <p>
        {t(
          `${products} will stand for all of the shop “${plan.shop}”, in place of its earlier files. Then the batch of ${day(date)} runs.`,
          `상품 ${products}를 ‘${plan.shop}’ 판매처의 전체 상품으로 등록합니다. 이 판매처로 전에 올린 파일은 대체되며, 이어서 ${day(date)} 배치를 실행합니다.`,
        )}
      </p>
      {plan.unchanged && (
        <Notice tone="info">
          {t("The shop has these very products already.", "이미 같은 내용이 등록되어 있습니다.")}
        </Notice>
      )}
      <Notes notes={[...plan.warnings, ...plan.left].slice(0, NOTES_SHOWN)} />
      <Table
        name={t("The first products", "처음 몇 개의 상품")}
        rows={plan.first_products}
        columns={[
          column("name", t("Product", "상품")),
          column("brand", t("Brand", "브랜드")),
          column("price", t("Price", "가격")),
        ]}
      />
    </>
  );
}

async function preview(sent: Sent, { shop, brand, shop_per_sheet }: Values): Promise<Preview> {
  const request = { ...sent, shop, brand, shop_per_sheet: Boolean(shop_per_sheet) };
  const [plan, dates] = await Promise.all([write("import", { ...request, dry_run: true }), read("dates")]);
  const batch_date = nextDate(dates.current);
  return {
    content: <Planned plan={plan} date={batch_date} />,
    apply: async (show) => {
      const { rows } = await write("import", request);
      const imported = (
        <p>{t(`Imported ${counted(rows, "product", "")}.`, `상품 ${counted(rows, "", "개")}를 가져왔습니다.`)}</p>
      );
      show(imported);
      const batch = await follow({ batch_date }, (progress) =>
        show(
          <>
            {imported}
            {progress}
          </>,
        ),
      );
      return (
        <>
          {imported}
          {batch} · <Link to="catalogue">{t("Open the catalogue", "상품 보기")}</Link>
        </>
      );
    },
  };
}

export function Import({ sent }: { sent: Sent }): VNode {
  const { name } = sent.file;
  return (
    <Action
      label={t("Import as a shop", "판매처로 가져오기")}
      title={t(`Import ${name}`, `${name} 가져오기`)}
      preview={(values) => preview(sent, values)}
    >
      <Field label={t("Shop", "판매처 이름")} name="shop" placeholder={name.replace(/\.\w+$/, "")} />
      <Field label={t("Brand, for rows with none", "공통 브랜드(비어 있는 행에 적용)")} name="brand" />
      {/\.xlsx$/i.test(name) && (
        <Check name="shop_per_sheet" label={t("Each worksheet is a shop's", "시트마다 다른 판매처")} />
      )}
    </Action>
  );
}
