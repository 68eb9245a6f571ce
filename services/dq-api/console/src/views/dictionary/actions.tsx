// Accepts a suggestion, edited or not, or keeps it away.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { write } from "../../api/writes";
import { t } from "../../language/language";
import { dictionaryName } from "../../language/words";
import { Action, type Preview } from "../../parts/Action";
import { Field } from "../../parts/forms";
import { Facts, Notice } from "../../parts/layout";
import { author } from "../../settings";
import { previewOf } from "./effects";
import { AuthorField } from "./Frame";
import { type Entry, meaningOf } from "./files";

/** What an entry of a suggestion says that its piece means. */
export function proposal(json: string): string {
  const entry: Entry = JSON.parse(json);
  return meaningOf(entry) === entry.raw ? t("a new ingredient", "새 성분으로 등록") : meaningOf(entry);
}

async function previewEntry(text: string, values: Values): Promise<Preview> {
  const { name, inci_name, cas = "" } = values;
  const request = { text, name, inci_name, cas_numbers: cas.split(/[\s,;]+/).filter(Boolean) };
  const plan = await write("accept", { ...request, dry_run: true });
  const intro = (
    <Facts
      facts={[
        [t("Entry", "추가할 항목"), `${text} → ${proposal(plan.entry)}`],
        [t("Dictionary", "사전"), dictionaryName(plan.file)],
      ]}
    />
  );
  return previewOf({ ...plan, intro }, values, (terms) => write("accept", { ...request, ...terms }));
}

interface AcceptProps {
  text: string;
  /** For an unknown piece: the standard names that it may mean. Absent for a brand's spelling. */
  nearest?: string[];
}

export function Accept({ text, nearest }: AcceptProps): VNode {
  return (
    <Action
      primary={Boolean(nearest)}
      label={t("Add", "등록")}
      title={t(`Add “${text}”`, `‘${text}’ 등록`)}
      preview={(values) => previewEntry(text, values)}
    >
      {nearest && (
        <>
          <Field
            label={t("The ingredient that it means", "해당 성분")}
            name="name"
            suggestions={nearest}
            placeholder={t("As suggested", "비워 두면 추천대로")}
          />
          <Field label={t("INCI name, if it is new", "INCI명(새 성분인 경우)")} name="inci_name" />
          <Field label={t("CAS numbers, if it is new", "CAS 번호(새 성분인 경우)")} name="cas" />
        </>
      )}
      <AuthorField />
    </Action>
  );
}

export function Dismiss({ text, undo = false }: { text: string; undo?: boolean }): VNode {
  const label = undo ? t("Bring back", "다시 표시") : t("Dismiss", "숨기기");
  const content = undo
    ? t("It is suggested again.", "추천 목록에 다시 나타납니다.")
    : t(
        "It is suggested no more. No product changes, and its labels stay not complete.",
        "추천 목록에서만 숨깁니다. 상품은 바뀌지 않으며, 해당 전성분은 계속 불완전으로 표시됩니다.",
      );
  const preview = async (values: Values): Promise<Preview> => ({
    content,
    apply: async () => {
      author.set(values.author ?? "");
      await write("dismiss", { texts: [text], undo, author: values.author });
      return <Notice tone="good">{t("Done.", "처리했습니다.")}</Notice>;
    },
  });
  return (
    <Action label={label} title={`${label}: ${text}`} preview={preview}>
      <AuthorField />
    </Action>
  );
}
