// A list. Its columns say what the page shows and what its .xlsx file holds.

import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { type Cell, saveWorkbook } from "../api/files";
import { number } from "../language/format";
import { t } from "../language/language";
import { Failure } from "./Loaded";
import { Empty } from "./layout";

export const PAGE_ROWS = 50;

export interface Column<Row> {
  title: string;
  /** For the file, and for the page unless there is a `cell`. A column with none is not in the file. */
  value?: (row: Row) => Cell | undefined;
  cell?: (row: Row) => ComponentChildren;
  numeric?: boolean;
  fileOnly?: boolean;
}

interface Props<Row> {
  /** Its name for a screen reader, and that of its file. */
  name: string;
  rows: Row[];
  columns: Column<Row>[];
  empty?: ComponentChildren;
}

/** For rows that are all here. A long list shows more of them on demand. */
export function Table<Row>({ first = PAGE_ROWS, ...list }: Props<Row> & { first?: number }): VNode {
  const [shown, setShown] = useState(first);
  const left = list.rows.length - shown;
  return (
    <Rows {...list} rows={list.rows.slice(0, shown)} all={async () => list.rows}>
      {left > 0 && (
        <button type="button" class="second" onClick={() => setShown(shown * 2 + PAGE_ROWS)}>
          {t(`Show more (${number(left)} left)`, `더 보기(${number(left)}건 남음)`)}
        </button>
      )}
    </Rows>
  );
}

interface RowsProps<Row> extends Props<Row> {
  /** The rows for the file. */
  all: () => Promise<Row[]>;
  /** What stands under the rows. */
  children: ComponentChildren;
}

export function Rows<Row>({ name, rows, columns, empty, all, children }: RowsProps<Row>): VNode {
  if (rows.length === 0) {
    return <Empty>{empty ?? t("There is none.", "해당 항목이 없습니다.")}</Empty>;
  }
  const shown = columns.filter((column) => !column.fileOnly);
  const filed = columns.filter((column) => column.value);
  const cells = async () => [
    filed.map((column) => column.title),
    ...(await all()).map((row) => filed.map((column) => column.value?.(row) ?? "")),
  ];
  return (
    <>
      <table aria-label={name}>
        <thead>
          <tr>
            {shown.map((column) => (
              <th key={column.title} scope="col" class={column.numeric ? "number" : undefined}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, place) => (
            <tr key={place}>
              {shown.map((column) => (
                <td key={column.title} class={column.numeric ? "number" : undefined} data-title={column.title}>
                  <div>{content(column, row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <div class="under">
        {children}
        <Download name={name} cells={cells} />
      </div>
    </>
  );
}

function content<Row>(column: Column<Row>, row: Row): ComponentChildren {
  if (column.cell) {
    return column.cell(row);
  }
  const value = column.value?.(row);
  return typeof value === "number" || (column.numeric && value === undefined) ? number(value) : value;
}

export function Download({ name, cells }: { name: string; cells: () => Promise<Cell[][]> }): VNode {
  const download = useMutation({ mutationFn: async () => saveWorkbook(name, await cells()) });
  return (
    <>
      <button type="button" class="quiet download" disabled={download.isPending} onClick={() => download.mutate()}>
        {download.isPending ? t("Preparing…", "만드는 중…") : t("Download .xlsx", "엑셀 내려받기")}
      </button>
      {download.error && <Failure error={download.error} />}
    </>
  );
}
