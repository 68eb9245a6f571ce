import type { VNode } from "preact";
import { t } from "../../language/language";
import { said } from "../../language/said";

/** `notes` say what could not be fetched. */
export function Outage({ notes }: { notes: string[] }): VNode | null {
  if (notes.length === 0) {
    return null;
  }
  return (
    <div class="notice bad" role="alert">
      <strong>
        {t(
          "A service does not answer, so this page is not whole. A batch may have failed without showing here.",
          "일부 서비스가 응답하지 않아 정보가 빠져 있습니다. 실패한 배치가 있어도 여기에 나타나지 않을 수 있습니다.",
        )}
      </strong>
      {notes.map((note) => (
        <p key={note}>{said(note)}</p>
      ))}
    </div>
  );
}
