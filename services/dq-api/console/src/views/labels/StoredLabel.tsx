// A listing's label as its batch read it, which today's dictionary may read otherwise.

import type { VNode } from "preact";
import { useRead } from "../../api/reads";
import type { normalizer, quality } from "../../api/types";
import { day } from "../../language/format";
import { t } from "../../language/language";
import { Loaded } from "../../parts/Loaded";
import { Empty, Notice, Soft } from "../../parts/layout";
import { joined } from "../../parts/products";
import { MarkedUp } from "./MarkedUp";
import { Doubts, LabelAllergens } from "./Reading";

export function StoredLabel({ trace, date }: { trace: quality.Trace | undefined; date: string }): VNode {
  const row = trace?.product ?? trace?.rejection;
  const text = row?.product_ingredients_raw;
  const label = { text, title: row?.product_name_raw, brand: row?.product_brand };
  const today = useRead("normalize", label, { enabled: Boolean(text) && !trace?.matches });
  const isPinned = useRead("dates").data?.items.find((item) => item.batch_date === date)?.has_rejections;
  if (!text) {
    return (
      <Empty>
        {row
          ? t("It has no label.", "전성분이 비어 있습니다.")
          : t("Its label's text is no longer kept.", "전성분 원문의 보관 기간이 지났습니다.")}
      </Empty>
    );
  }
  const shown = (reading: normalizer.NormalizeResponse, isOfItsBatch: boolean) => {
    const stored = trace?.product?.product_ingredients;
    const differs = stored && joined(stored) !== joined(reading.ingredients.map((found) => found.name));
    return (
      <>
        {differs && (
          <Notice>
            {t(
              "The marks below differ from what the batch stored, since the dictionary or the matcher has changed.",
              "사전이나 분석 방식이 바뀌어, 아래 표시는 배치에 저장된 성분과 다릅니다.",
            )}
          </Notice>
        )}
        <Doubts reading={reading} />
        <MarkedUp text={text} reading={reading} />
        {reading.allergens.length > 0 && <LabelAllergens reading={reading} />}
        <Soft>
          {isOfItsBatch
            ? t(
                `Read with the dictionary of the batch of ${day(date)}.`,
                `${day(date)} 배치 당시의 사전으로 분석했습니다.`,
              )
            : t(
                "Read with today's dictionary, since that of its batch is not kept.",
                "배치 당시의 사전이 남아 있지 않아 현재 사전으로 분석했습니다.",
              )}
        </Soft>
      </>
    );
  };
  return trace?.matches ? (
    shown(trace.matches, Boolean(isPinned))
  ) : (
    <Loaded query={today}>{(reading) => shown(reading, false)}</Loaded>
  );
}
