// Bars a run from the gate, and lifts such a bar.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { useRead } from "../../api/reads";
import type { Asked, gate } from "../../api/types";
import { write } from "../../api/writes";
import { t } from "../../language/language";
import { Action, type Preview } from "../../parts/Action";
import { Choice, Field, type Option } from "../../parts/forms";
import { Loaded } from "../../parts/Loaded";
import { Notes, Notice } from "../../parts/layout";
import { Table } from "../../parts/Table";
import { byUrgency, categoryOf, Gate, isBlocked } from "./Gate";

interface Props {
  date: string;
  decision: gate.Decision;
}

const everyCategory = (): string => t("every category", "모든 카테고리");

async function preview(date: string, request: Asked<gate.ExcludeRequest>, done: string): Promise<Preview> {
  const { decision, refusal } = await write("bar", { ...request, preview_for: date });
  const verdict =
    !decision || isBlocked(decision)
      ? t("The batch would then not get past the gate.", "이렇게 하면 배치가 입력 검사를 통과하지 못합니다.")
      : t(
          "The batch would then get past the gate, with this input.",
          "이렇게 하면 배치가 아래 입력으로 검사를 통과합니다.",
        );
  return {
    content: (
      <>
        <p>{verdict}</p>
        {decision ? <Gate decision={decision} /> : <Notes notes={[refusal]} tone="bad" />}
      </>
    ),
    apply: async () => {
      await write("bar", request);
      return <Notice tone="good">{done}</Notice>;
    },
  };
}

/** Each run that the gate looked at: in one category, and then in all. */
function runs(decision: gate.Decision): Option[] {
  const pairs = byUrgency(decision.categories).flatMap(({ folder, run_id, passed_over }) => {
    const unbarred = passed_over.filter((run) => run.kind !== "excluded").map((run) => run.run_id);
    return [...unbarred, run_id].filter(Boolean).map((run) => ({ run_id: run, category: categoryOf(folder) }));
  });
  const whole = [...new Set(pairs.map((pair) => pair.run_id))].map((run_id) => ({ run_id, category: "" }));
  return [...pairs, ...whole].map((bar) => [JSON.stringify(bar), `${bar.run_id} · ${bar.category || everyCategory()}`]);
}

export function Bars({ date, decision }: Props): VNode {
  const bars = useRead("bars");
  const bar = ({ run = "{}", reason }: Values) =>
    preview(
      date,
      { exclusion: { ...JSON.parse(run), reason } },
      t("It is barred. Run the batch again for that to take effect.", "제외했습니다. 배치를 다시 실행하면 반영됩니다."),
    );
  const lift = (exclusion: gate.Exclusion) =>
    preview(
      date,
      { exclusion, lift: true },
      t(
        "The bar is lifted. Run the batch again for that to take effect.",
        "제외를 해제했습니다. 배치를 다시 실행하면 반영됩니다.",
      ),
    );
  return (
    <>
      <Loaded query={bars}>
        {({ exclusions }) =>
          exclusions.length > 0 && (
            <>
              <h3>{t("Barred runs", "제외한 수집분")}</h3>
              <Table
                name={t("Barred runs", "제외한 수집분")}
                rows={exclusions}
                columns={[
                  { title: t("Run", "수집분"), value: (barred) => barred.run_id },
                  {
                    title: t("Category", "카테고리"),
                    value: (barred) => categoryOf(barred.category) || everyCategory(),
                  },
                  { title: t("Reason", "사유"), value: (barred) => barred.reason },
                  {
                    title: t("Action", "작업"),
                    cell: (barred) => (
                      <Action
                        label={t("Lift", "제외 해제")}
                        title={t(`Lift the bar on ${barred.run_id}`, `${barred.run_id} 제외 해제`)}
                        preview={() => lift(barred)}
                      />
                    ),
                  },
                ]}
              />
            </>
          )
        }
      </Loaded>
      <div class="buttons start">
        <Action
          label={t("Bar a run", "수집분 제외")}
          title={t("Keep a run out of batches", "배치에서 수집분 제외")}
          preview={bar}
        >
          <Choice label={t("Run", "수집분")} name="run" options={runs(decision)} required />
          <Field label={t("Reason", "사유")} name="reason" required />
        </Action>
      </div>
    </>
  );
}
