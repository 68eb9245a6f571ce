// What to add next: the newest batch's commonest unknown pieces, and brands that may be one.

import type { VNode } from "preact";
import { useRead } from "../../api/reads";
import type { reference } from "../../api/types";
import { day } from "../../language/format";
import { t } from "../../language/language";
import { EmptyLake } from "../../parts/InBatch";
import { Loaded } from "../../parts/Loaded";
import { Card, Link, Soft } from "../../parts/layout";
import { Table } from "../../parts/Table";
import { Accept, Dismiss, proposal } from "./actions";
import { Frame, useIsEditable } from "./Frame";

export const SUGGESTIONS = 200;

export function Suggestions(): VNode {
  const dates = useRead("dates");
  return (
    <Frame title={t("Dictionary", "사전")}>
      <Loaded query={dates}>{({ current }) => (current ? <Lists date={current} /> : <EmptyLake />)}</Loaded>
    </Frame>
  );
}

function Lists({ date }: { date: string }): VNode {
  const query = useRead("suggestions", { limit: SUGGESTIONS });
  return (
    <>
      <Loaded query={query}>
        {({ suggestions, brand_aliases }) => (
          <>
            <Pieces suggestions={suggestions} date={date} />
            {brand_aliases.length > 0 && <Aliases aliases={brand_aliases} />}
          </>
        )}
      </Loaded>
      <Dismissed />
    </>
  );
}

function Pieces({ suggestions, date }: { suggestions: reference.Suggestion[]; date: string }): VNode {
  return (
    <Card title={t(`The commonest unknown pieces of ${day(date)}`, `${day(date)} 배치에서 자주 나온 미인식 표기`)}>
      <Table
        name={t("Suggestions", "추천 항목")}
        rows={suggestions}
        empty={t("There is no unknown piece left to work on.", "처리할 미인식 표기가 없습니다.")}
        columns={[
          {
            title: t("Piece", "표기"),
            value: (row) => row.piece,
            cell: ({ piece, example }) => (
              <>
                <Link to="piece" values={{ piece }}>
                  {piece}
                </Link>
                <Soft>{example}</Soft>
              </>
            ),
          },
          { title: t("Suggestion", "추천"), value: (row) => (row.entry ? proposal(row.entry) : "") },
          { title: t("Near it", "비슷한 성분"), value: (row) => row.nearest.slice(0, 3).join(", ") },
          { title: t("Products", "상품 수"), numeric: true, value: (row) => row.products },
        ]}
      />
    </Card>
  );
}

function Aliases({ aliases }: { aliases: reference.AliasSuggestion[] }): VNode {
  const isEditable = useIsEditable();
  const title = t("Brands that may be one", "같은 브랜드로 보이는 표기");
  return (
    <Card title={title}>
      <Table
        name={title}
        rows={aliases}
        columns={[
          { title: t("Spelling", "표기"), value: (row) => row.spelling },
          { title: t("Brand", "브랜드"), value: (row) => row.brand },
          { title: t("Such as", "상품 예"), value: (row) => row.example },
          { title: t("Equal formulas", "성분이 같은 상품"), numeric: true, value: (row) => row.formulas },
          {
            title: t("Action", "작업"),
            cell: (row) =>
              isEditable && (
                <div class="buttons start">
                  <Accept text={row.spelling} />
                  <Dismiss text={row.spelling} />
                </div>
              ),
          },
        ]}
      />
    </Card>
  );
}

function Dismissed(): VNode | null {
  const texts = useRead("dismissed").data?.texts ?? [];
  const isEditable = useIsEditable();
  const title = t("Dismissed", "숨긴 항목");
  if (texts.length === 0) {
    return null;
  }
  return (
    <Card title={title}>
      <Table
        name={title}
        rows={texts.toReversed()}
        first={5}
        columns={[
          { title: t("Piece", "표기"), value: (text) => text },
          { title: t("Action", "작업"), cell: (text) => isEditable && <Dismiss text={text} undo /> },
        ]}
      />
    </Card>
  );
}
