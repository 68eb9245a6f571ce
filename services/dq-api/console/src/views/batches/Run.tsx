// Runs a batch, and follows it.

import type { VNode } from "preact";
import type { Values } from "../../address";
import type { Asked, coordinator } from "../../api/types";
import { runBatch, write } from "../../api/writes";
import { day, seconds } from "../../language/format";
import { t } from "../../language/language";
import { said, saidEach } from "../../language/said";
import { stage } from "../../language/words";
import { Action, type Preview } from "../../parts/Action";
import { Check, Field } from "../../parts/forms";
import { Link, Notes, Notice, Soft } from "../../parts/layout";
import { Gate } from "./Gate";
import { OutcomeTag, outcomeTone } from "./states";

type Request = Asked<coordinator.RunBatchRequest>;

/** Today in UTC, as for the command, unless a later batch is published. */
export function nextDate(newest: string): string {
  const today = new Date().toISOString().slice(0, "YYYY-MM-DD".length);
  return today > newest ? today : newest;
}

export function Stages({ reports }: { reports: coordinator.StageReport[] }): VNode {
  return (
    <ol class="stages">
      {reports.map((report) => (
        <li key={report.stage}>
          <OutcomeTag value={report.outcome} /> {stage(report.stage)}{" "}
          <span class="soft">{report.outcome !== "OUTCOME_RUNNING" && seconds(report.seconds)}</span>
          <Soft>{saidEach(report.detail)}</Soft>
        </li>
      ))}
    </ol>
  );
}

/** Shows each stage as it begins and ends, and gives how the batch went. */
export async function follow(request: Request, show: (progress: VNode) => void): Promise<VNode> {
  const reports = new Map<string, coordinator.StageReport>();
  const notes: string[] = [];
  const summary = await runBatch(request, (event) => {
    if (event.stage) {
      reports.set(event.stage.stage, event.stage);
    } else if (event.note) {
      notes.push(event.note);
    }
    show(
      <>
        <Notes notes={notes} tone="info" />
        <Stages reports={[...reports.values()]} />
        <Soft>{t("The batch goes on if you close this.", "이 창을 닫아도 배치는 계속 실행됩니다.")}</Soft>
      </>,
    );
  });
  return (
    <>
      <Stages reports={summary.stages} />
      <Notice tone={outcomeTone(summary.outcome)}>{said(summary.message)}</Notice>
      <Notes notes={[...summary.warnings, ...summary.anomalies]} />
      <Link to="batch" values={{ batch_date: summary.batch_date }}>
        {t("Open the batch", "배치 보기")}
      </Link>
    </>
  );
}

async function preview(batch_date: string | undefined, values: Values): Promise<Preview> {
  const overrides = {
    skip_gate: Boolean(values.skip_gate),
    accept_changed_input: Boolean(values.accept_changed_input),
    allow_shrink: Boolean(values.allow_shrink),
    confirm_removals: Boolean(values.confirm_removals),
  };
  const request = { batch_date, ...overrides };
  const plan = await runBatch({ ...request, dry_run: true });
  const wouldStop = outcomeTone(plan.outcome) === "bad";
  const pending = plan.pending_stages.map(stage).join(" → ");
  const work = pending
    ? t(`These stages would run: ${pending}`, `실행할 단계: ${pending}`)
    : t("It is up to date: there is nothing to do.", "이미 최신 상태여서 실행할 단계가 없습니다.");
  return {
    content: (
      <>
        {wouldStop ? <Notice tone="bad">{said(plan.message)}</Notice> : <p>{work}</p>}
        <Notes notes={plan.warnings} />
        {plan.gate && <Gate decision={plan.gate} />}
      </>
    ),
    apply: wouldStop ? undefined : (show) => follow(request, show),
    isDangerous: Object.values(overrides).some(Boolean),
  };
}

function Overrides(): VNode {
  return (
    <details class="wide">
      <summary>{t("Override a safeguard", "안전장치 해제")}</summary>
      <Check name="skip_gate" label={t("Skip the gate's checks", "입력 검사 건너뛰기")} />
      <Check name="accept_changed_input" label={t("Accept changed input", "바뀐 입력 허용")} />
      <Check name="allow_shrink" label={t("Allow shrinking", "상품 수 급감 허용")} />
      <AllowRemovals />
    </details>
  );
}

export function AllowRemovals(): VNode {
  return <Check name="confirm_removals" label={t("Allow removals from the graph", "그래프 대량 삭제 허용")} />;
}

export function RunAgain({ date }: { date: string }): VNode {
  return (
    <Action
      primary
      label={t("Run again", "다시 실행")}
      title={t(`Run the batch of ${day(date)} again`, `${day(date)} 배치 다시 실행`)}
      preview={(values) => preview(date, values)}
    >
      <Overrides />
    </Action>
  );
}

export function RunNew({ newest }: { newest: string }): VNode {
  return (
    <Action
      label={t("Run a batch", "배치 실행")}
      title={t("Run a batch", "배치 실행")}
      preview={(values) => preview(values.batch_date, values)}
    >
      <Field label={t("Date", "배치 날짜")} name="batch_date" type="date" value={nextDate(newest)} required />
      <Overrides />
    </Action>
  );
}

export function Cancel({ date }: { date: string }): VNode {
  const stop = async () => {
    const { was_running } = await write("cancel", { batch_date: date });
    return (
      <Notice tone="info">
        {was_running
          ? t("It is stopping.", "배치를 중지하고 있습니다.")
          : t("This coordinator is not running it.", "이 서버에서 실행 중인 배치가 아닙니다.")}
      </Notice>
    );
  };
  const content = t(
    "What it has committed stays, and the next run goes on from there.",
    "이미 기록된 내용은 남고, 다시 실행하면 그 다음부터 이어집니다.",
  );
  return (
    <Action
      label={t("Stop", "중지")}
      title={t("Stop this batch", "배치 중지")}
      preview={async () => ({ content, apply: stop })}
    />
  );
}
