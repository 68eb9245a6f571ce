// The columns that were recognised in a file, which the user may choose otherwise.

import type { ComponentChildren, VNode } from "preact";
import type { pages } from "../../api/types";
import { counted } from "../../language/format";
import { t } from "../../language/language";
import { field } from "../../language/words";
import { Choice, type Option } from "../../parts/forms";
import { Notes, Soft } from "../../parts/layout";

/** Headers by field. */
export type Mapping = Record<string, string>;

const FIELDS = ["ingredients", "name", "brand", "goods_no", "price", "size", "main_category", "url"];
const NOTES_SHOWN = 10;
const LETTERS_SHOWN = 60;

interface Props {
  sheet: pages.LabelSheet;
  mapping: Mapping;
  onChange: (mapping: Mapping) => void;
  /** Further choices. */
  children: ComponentChildren;
}

export function Columns({ sheet, mapping, onChange, children }: Props): VNode {
  const { tables, headers, notes, problem } = sheet;
  const rows = tables.reduce((all, table) => all + table.rows.length, 0);
  const choice = (name: string) => {
    const table = tables.find((table) => table.columns[name]);
    const found = table?.columns[name];
    const example = table?.rows.map((row) => row.cells[table.header.indexOf(found ?? "")]).find(Boolean) ?? "";
    const unchosen: Option[] =
      found && !mapping[name]
        ? []
        : [["", mapping[name] ? t("(as recognised)", "(자동 인식)") : t("(none)", "(없음)")]];
    const choose = (header: string) =>
      onChange(Object.fromEntries(Object.entries({ ...mapping, [name]: header }).filter(([, chosen]) => chosen)));
    return (
      <div key={name}>
        <Choice
          label={field(name)}
          name={name}
          value={mapping[name] ?? found}
          options={[...unchosen, ...headers.map((header): Option => [header, header])]}
          onChange={choose}
        />
        <Soft>{example.length > LETTERS_SHOWN ? `${example.slice(0, LETTERS_SHOWN)}…` : example}</Soft>
      </div>
    );
  };
  return (
    <>
      <div role="status">
        <Notes notes={problem ? [problem] : []} tone="bad" />
        {tables.length > 0 && (
          <p>
            {t(
              `${counted(rows, "row", "")} in ${counted(tables.length, "table", "")}.`,
              `표 ${counted(tables.length, "", "개")}에서 ${counted(rows, "", "행")}을 읽었습니다.`,
            )}
          </p>
        )}
      </div>
      <div class="columns">
        {headers.length > 0 && FIELDS.map(choice)}
        {children}
      </div>
      <Notes notes={notes.slice(0, NOTES_SHOWN)} />
      {notes.length > NOTES_SHOWN && (
        <details>
          <summary>{t(`${notes.length - NOTES_SHOWN} more`, `${notes.length - NOTES_SHOWN}건 더 보기`)}</summary>
          <Notes notes={notes.slice(NOTES_SHOWN)} />
        </details>
      )}
    </>
  );
}
