// A list that the server gives a page at a time. The address says which page.

import type { ComponentChildren, VNode } from "preact";
import { changed, here, offsetOf } from "../address";
import { type PagedRoute, type Reply, type Request, type RowOf, readAll, useRead } from "../api/reads";
import type { Page } from "../api/types";
import { number } from "../language/format";
import { t } from "../language/language";
import { Loaded } from "./Loaded";
import { Card, Empty, Notes } from "./layout";
import { type Column, PAGE_ROWS, Rows } from "./Table";

/** A longer list also says its length above its rows. */
const ROWS_IN_SIGHT = 8;

interface Props<R extends PagedRoute> {
  route: R;
  request: Request<R>;
  name: string;
  columns: Column<RowOf<R>>[];
  empty?: ComponentChildren;
  above?: (page: Reply<R>) => ComponentChildren;
}

export function Paged<R extends PagedRoute>({ route, request, above, ...list }: Props<R>): VNode {
  const query = useRead(route, { ...request, limit: PAGE_ROWS, offset: offsetOf(here().values) });
  return (
    <Card>
      <Loaded query={query}>
        {(page) => (
          <>
            {above?.(page)}
            <OnePage {...list} page={page as Page<RowOf<R>>} all={() => readAll(route, request)} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

interface PageProps<Row> {
  page: Page<Row>;
  all: () => Promise<Row[]>;
  name: string;
  columns: Column<Row>[];
  empty?: ComponentChildren;
}

export function OnePage<Row>({ page, ...list }: PageProps<Row>): VNode {
  const { total, items, notes = [] } = page;
  const offset = offsetOf(here().values);
  if (items.length === 0 && total > 0) {
    return (
      <Empty>
        <a href={changed({})}>
          {t("The list ends before this page. Go to its start", "목록의 범위를 벗어났습니다. 첫 페이지로 가기")}
        </a>
      </Empty>
    );
  }
  // The notes say why it is empty, and that is not that nothing matches.
  if (items.length === 0 && notes.length > 0) {
    return <Notes notes={notes} />;
  }
  const span = `${number(offset + 1)}–${number(offset + items.length)}`;
  const at = (start: number) => changed({ offset: start > 0 ? String(start) : undefined });
  return (
    <>
      <Notes notes={notes} />
      {total > ROWS_IN_SIGHT && <p class="soft">{t(`${number(total)} in all`, `총 ${number(total)}건`)}</p>}
      <Rows {...list} rows={items}>
        <span class="soft total">{t(`${span} of ${number(total)}`, `총 ${number(total)}건 중 ${span}`)}</span>
        {offset > 0 && <a href={at(offset - PAGE_ROWS)}>{t("Previous", "이전")}</a>}
        {offset + items.length < total && <a href={at(offset + PAGE_ROWS)}>{t("Next", "다음")}</a>}
      </Rows>
    </>
  );
}
