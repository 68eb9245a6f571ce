// One unknown piece: what it may mean, and where the newest batch's labels have it.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { useRead } from "../../api/reads";
import { day } from "../../language/format";
import { t } from "../../language/language";
import { Loaded } from "../../parts/Loaded";
import { Card, Facts, Notice } from "../../parts/layout";
import { Paged } from "../../parts/Paged";
import { IngredientTags } from "../../parts/products";
import { listingColumns } from "../rows/Rejections";
import { Accept, Dismiss, proposal } from "./actions";
import { Frame, useIsEditable } from "./Frame";
import { SUGGESTIONS } from "./Suggestions";

const LETTERS_AROUND = 40;

export function Piece({ values: { piece = "" } }: { values: Values }): VNode {
  const date = useRead("dates").data?.current ?? "";
  return (
    <Frame title={t(`The piece “${piece}”`, `미인식 표기 ‘${piece}’`)}>
      <Card>
        <Advice piece={piece} />
      </Card>
      <Paged
        route="rejections"
        request={{ piece }}
        name={t("Its labels", "이 표기가 있는 전성분")}
        above={() => (
          <h2>{t(`Its labels in the batch of ${day(date)}`, `${day(date)} 배치에서 이 표기가 있는 전성분`)}</h2>
        )}
        columns={[
          ...listingColumns(),
          {
            title: t("Label", "전성분"),
            value: (row) => row.product_ingredients_raw,
            cell: (row) => <Excerpt label={row.product_ingredients_raw} piece={piece} />,
          },
        ]}
      />
    </Frame>
  );
}

function Advice({ piece }: { piece: string }): VNode {
  const query = useRead("suggestions", { limit: SUGGESTIONS });
  const lookedUp = useRead("normalize", { text: piece, omit_facts: true }).data;
  const isEditable = useIsEditable();
  return (
    <Loaded query={query}>
      {({ suggestions }) => {
        const suggestion = suggestions.find((other) => other.piece === piece);
        const nearest = suggestion?.nearest ?? lookedUp?.unknown[0]?.suggestions ?? [];
        const readAs = !suggestion && lookedUp?.unknown.length === 0 && lookedUp.ingredients.map((found) => found.name);
        if (readAs && readAs.length > 0) {
          return (
            <Notice tone="good">
              {t("Today's dictionary reads it as ", "현재 사전에서는 다음 성분으로 인식됩니다: ")}
              <IngredientTags names={readAs} />
            </Notice>
          );
        }
        return (
          <>
            <Facts
              facts={[
                [t("Suggestion", "추천"), suggestion?.entry ? proposal(suggestion.entry) : t("none", "없음")],
                [t("Near it", "비슷한 성분"), nearest.length > 0 && <IngredientTags names={nearest} />],
                [suggestion?.file ?? "", !isEditable && suggestion?.entry && <code>{suggestion.entry}</code>],
              ]}
            />
            {isEditable && (
              <div class="buttons start">
                <Accept text={piece} nearest={nearest} />
                <Dismiss text={piece} />
              </div>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Excerpt({ label, piece }: { label: string; piece: string }): VNode {
  const start = label.indexOf(piece);
  if (start < 0) {
    return <>{label.slice(0, 2 * LETTERS_AROUND)}…</>;
  }
  const end = start + piece.length;
  return (
    <>
      {start > LETTERS_AROUND && "…"}
      {label.slice(Math.max(0, start - LETTERS_AROUND), start)}
      <mark class="unknown">{piece}</mark>
      {label.slice(end, end + LETTERS_AROUND)}
      {end + LETTERS_AROUND < label.length && "…"}
    </>
  );
}
