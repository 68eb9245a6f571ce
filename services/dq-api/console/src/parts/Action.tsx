// A button for a write. Its dialog takes the options, shows a preview, and asks before it goes on.

import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { type Values, valuesOf } from "../address";
import { useAccess } from "../api/access";
import { refresh } from "../api/reads";
import { t } from "../language/language";
import { Check } from "./forms";
import { Failure } from "./Loaded";
import { Notice } from "./layout";

/** What a write would do. */
export interface Preview {
  content: ComponentChildren;
  /** It does so, and gives what to show then. Absent when it cannot be done. */
  apply?: (show: (progress: VNode) => void) => Promise<ComponentChildren>;
  /** The user must say that they have seen the dangers. */
  isDangerous?: boolean;
}

interface Props {
  label: string;
  /** That of the dialog. */
  title: string;
  /** The dialog's fields, whose values go to `preview`. */
  children?: ComponentChildren;
  preview: (values: Values) => Promise<Preview>;
  primary?: boolean;
}

/** Why this user cannot write, if so. */
function useObstacle(): string | undefined {
  const access = useAccess();
  switch (access.data?.obstacle) {
    case "":
      return undefined;
    case "read_token":
      return t(
        "Your token may only read. To make changes, sign in with a write token.",
        "읽기 전용 토큰이어서 변경할 수 없습니다. 쓰기 토큰으로 다시 로그인하세요.",
      );
    case "not_loopback":
      return t(
        "This server has no tokens, so changes can be made only on its own machine, at localhost.",
        "토큰이 설정되지 않은 서버에서는 그 서버의 localhost로 접속했을 때만 변경할 수 있습니다.",
      );
    default:
      return t("It is not known whether you may make changes.", "변경 권한을 확인하지 못했습니다.");
  }
}

/** It stands once on every page that has actions. */
export function WhyOff(): VNode | null {
  const obstacle = useObstacle();
  return obstacle ? <Notice tone="info">{obstacle}</Notice> : null;
}

export function Action({ primary, ...dialog }: Props): VNode {
  const obstacle = useObstacle();
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        class={primary ? undefined : "second"}
        disabled={obstacle !== undefined}
        title={obstacle}
        onClick={() => setOpen(true)}
      >
        {dialog.label}
      </button>
      {isOpen && <Dialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}

function Dialog({ label, title, children, preview, onClose }: Props & { onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const heading = useId();
  const [progress, setProgress] = useState<VNode>();
  const previewing = useMutation({ mutationFn: preview });
  const applying = useMutation({ mutationFn: async () => previewing.data?.apply?.(setProgress) });
  const { mutate: showPreview } = previewing;

  useEffect(() => {
    dialog.current?.showModal();
    if (form.current?.checkValidity()) {
      showPreview(valuesOf(form.current));
    }
  }, [showPreview]);

  // A link to the page that is shown already would leave the dialog open.
  useEffect(() => {
    const element = dialog.current;
    const closeOnLink = ({ target }: MouseEvent) => (target as Element).closest("a") && element?.close();
    element?.addEventListener("click", closeOnLink);
  }, []);

  // The page is asked for again only now, since the row that opened the dialog may be gone from it.
  const closed = () => {
    onClose();
    if (!applying.isIdle) {
      refresh();
    }
  };
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    if (previewing.data?.apply && applying.isIdle) {
      applying.mutate();
    } else if (form.current) {
      applying.reset();
      setProgress(undefined);
      showPreview(valuesOf(form.current));
    }
  };
  const forget = () => {
    previewing.reset();
    applying.reset();
  };
  const isBusy = previewing.isPending || applying.isPending;
  const isReady = previewing.data?.apply && applying.isIdle;
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={closed}>
      <form ref={form} onSubmit={submit}>
        <h2 id={heading}>{title}</h2>
        <fieldset hidden={applying.isPending || applying.isSuccess} onInput={forget}>
          {children}
        </fieldset>
        <div class="outcome" aria-live="polite">
          {previewing.error && <Failure error={previewing.error} />}
          {applying.isIdle ? previewing.data?.content : (applying.data ?? progress)}
          {isBusy && <progress aria-label={t("Working", "진행 중")} />}
          {applying.error && <Failure error={applying.error} />}
        </div>
        {isReady && previewing.data?.isDangerous && (
          <Check
            name="understood"
            required
            label={t("I have read this, and it is right", "내용을 확인했으며 그대로 진행합니다")}
          />
        )}
        <div class="buttons">
          <button type="button" class="second" onClick={() => dialog.current?.close()}>
            {applying.isIdle ? t("Cancel", "취소") : t("Close", "닫기")}
          </button>
          {!applying.isSuccess && (
            <button key={isReady ? "apply" : "preview"} type="submit" disabled={isBusy}>
              {isReady ? t(`Confirm: ${label.toLowerCase()}`, `${label} 확정`) : t("Preview", "미리보기")}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
