// Returns the lake and the graph to an earlier batch.

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Values } from "../../address";
import { useRead } from "../../api/reads";
import type { coordinator } from "../../api/types";
import { write } from "../../api/writes";
import { day, number, seconds } from "../../language/format";
import { t } from "../../language/language";
import { Action, type Preview } from "../../parts/Action";
import { Check, Choice } from "../../parts/forms";
import { Facts, Notes, Notice } from "../../parts/layout";
import { AllowRemovals } from "./Run";

function Undone({ plan }: { plan: coordinator.RollbackResponse }): VNode {
  const { graph } = plan;
  const counts = graph?.had_work && [graph.new_count, graph.removed_count, graph.changed_count].map(number);
  const rows = Object.entries(plan.rows_removed).filter(([, count]) => count > 0);
  return (
    <>
      <Facts
        facts={[
          [t("Batches undone", "되돌리는 배치"), plan.dates.map((date) => day(date)).join(", ") || t("none", "없음")],
          [
            t("In the graph", "그래프"),
            counts &&
              t(
                `${counts[0]} new, ${counts[1]} removed, ${counts[2]} changed`,
                `신규 ${counts[0]}, 삭제 ${counts[1]}, 변경 ${counts[2]}`,
              ),
          ],
          [
            t("Rows removed", "삭제되는 행"),
            rows.length > 0 &&
              rows.map(([table, count]) => (
                <div key={table}>
                  <code>{table}</code> {number(count)}
                </div>
              )),
          ],
        ]}
      />
      <Notes notes={plan.warnings} />
    </>
  );
}

/** A rollback reports nothing until it ends. */
function Elapsed(): VNode {
  const [count, setCount] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setCount((count) => count + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <p>
      {t("Rolling back. It goes on if you close this.", "롤백하는 중입니다. 이 창을 닫아도 계속됩니다.")}{" "}
      <span role="timer">{seconds(count)}</span>
    </p>
  );
}

async function preview({ to = "", skip_graph, confirm_removals }: Values): Promise<Preview> {
  const request = { to, skip_graph: Boolean(skip_graph), confirm_removals: Boolean(confirm_removals) };
  const plan = await write("rollback", { ...request, dry_run: true });
  return {
    content: <Undone plan={plan} />,
    isDangerous: plan.dates.length > 0,
    apply: async (show) => {
      show(<Elapsed />);
      const done = await write("rollback", request);
      return (
        <>
          <Notice tone="good">{t(`The lake is back at ${day(to)}.`, `${day(to)} 배치로 되돌렸습니다.`)}</Notice>
          <Undone plan={done} />
        </>
      );
    },
  };
}

/** From an older batch's page it returns to that batch, and else to the one before. */
export function RollBack({ date }: { date: string }): VNode | null {
  const silver = useRead("status").data?.silver;
  const targets = (silver?.tagged_dates ?? []).toSorted().toReversed();
  const older = targets.filter((target) => target < (silver?.newest_date ?? ""));
  if (older.length === 0) {
    return null;
  }
  return (
    <Action
      label={t("Roll back", "롤백")}
      title={t("Return to an earlier batch", "이전 배치로 롤백")}
      preview={preview}
    >
      <Choice
        label={t("Back to", "돌아갈 배치")}
        name="to"
        value={older.includes(date) ? date : older[0]}
        options={older.map((target) => [target, day(target)])}
      />
      <details class="wide">
        <summary>{t("The graph", "그래프 옵션")}</summary>
        <Check name="skip_graph" label={t("Leave the graph as it is", "그래프는 그대로 두기")} />
        <AllowRemovals />
      </details>
    </Action>
  );
}
