// The preview of a change of the dictionary.

import type { ComponentChildren, VNode } from "preact";
import type { Values } from "../../address";
import type { reference } from "../../api/types";
import { number } from "../../language/format";
import { t } from "../../language/language";
import { said } from "../../language/said";
import type { Preview } from "../../parts/Action";
import { Link, Notes, Notice, Soft } from "../../parts/layout";
import { Byline, Difference, joined } from "../../parts/products";
import { Table } from "../../parts/Table";
import { author } from "../../settings";

const CHANGES_SHOWN = 5;

interface Plan {
  effect?: reference.Effect;
  changes?: reference.PlannedChange[];
  warnings?: string[];
  /** What stands above the effect. */
  intro?: ComponentChildren;
}

/** Only the dangers that the user has seen are confirmed: the service refuses a change that has grown one since. */
export function previewOf(
  plan: Plan,
  values: Values,
  apply: (terms: { author?: string; confirm: boolean }) => Promise<unknown>,
): Preview {
  const isDangerous = Boolean(plan.effect?.dangers.length);
  return {
    content: <Planned {...plan} />,
    isDangerous,
    apply: async () => {
      author.set(values.author ?? "");
      await apply({ author: values.author, confirm: isDangerous });
      return (
        <Notice tone="good">
          <p>
            {t(
              "The dictionary is changed. Products follow when a batch next runs.",
              "사전을 바꿨습니다. 상품에는 다음 배치 실행 때 반영됩니다.",
            )}
          </p>
          <Link to="history">{t("Open the history, to undo it", "변경 이력에서 되돌리기")}</Link> ·{" "}
          <Link to="">{t("Go to the batches", "배치 실행하러 가기")}</Link>
        </Notice>
      );
    },
  };
}

function Planned({ effect, changes = [], warnings, intro }: Plan): VNode {
  const count = number(Math.max(effect?.products_changed ?? 0, changes.length));
  return (
    <>
      {intro}
      <Notes notes={effect?.dangers} tone="bad" />
      <Notes notes={warnings} />
      <h3>{t(`Products that change: ${count}`, `달라지는 상품: ${count}개`)}</h3>
      {changes.length > 0 && (
        <Table
          name={t("Products that change", "달라지는 상품")}
          rows={changes}
          first={CHANGES_SHOWN}
          columns={[
            {
              title: t("Product", "상품"),
              value: (change) => change.name,
              cell: (change) => (
                <>
                  {change.name}
                  <Byline parts={[change.brand]} />
                </>
              ),
            },
            { title: t("Brand", "브랜드"), value: (change) => change.brand, fileOnly: true },
            {
              title: t("Change", "변경 내용"),
              value: (change) =>
                joined([...change.gained.map((name) => `+${name}`), ...change.lost.map((name) => `−${name}`)]),
              cell: (change) => (
                <>
                  <Difference added={change.gained} removed={change.lost} />
                  <Soft>{change.new_name || said(change.rejection)}</Soft>
                </>
              ),
            },
          ]}
        />
      )}
    </>
  );
}
