// A label's text, marked with what was read in it.

import type { ComponentChild, VNode } from "preact";
import type { normalizer } from "../../api/types";
import { t } from "../../language/language";
import { asideReason } from "../../language/words";

type Kind = "known" | "corrected" | "allergen" | "unknown" | "amount" | "aside";

interface Mark {
  start: number;
  end: number;
  kind: Kind;
  title: string;
}

function marksOf(reading: normalizer.NormalizeResponse): Mark[] {
  const allergens = new Set(reading.allergens.map((allergen) => allergen.name));
  const formulas = [reading, ...reading.other_formulas];
  const ingredient = ({ start, end, name, match }: normalizer.Ingredient): Mark => {
    const kind = match === "MATCH_CORRECTED" ? "corrected" : "known";
    return { start, end, title: name, kind: allergens.has(name) ? "allergen" : kind };
  };
  const aside = ({ start, end, reason }: normalizer.Aside): Mark => {
    const kind = reason === "REASON_CONCENTRATION" ? "amount" : "aside";
    return { start, end, kind, title: asideReason(reason) };
  };
  const mentioned = reading.mentions.filter(({ name, reason }) => allergens.has(name) && reason !== "REASON_FREE_FROM");
  // Where two cover one letter, the later wins.
  return [
    ...reading.asides.map(aside),
    ...mentioned.map(({ start, end, name }): Mark => ({ start, end, kind: "allergen", title: name })),
    ...formulas.flatMap((formula) => formula.ingredients).map(ingredient),
    ...formulas
      .flatMap((formula) => formula.unknown)
      .map(({ start, end }): Mark => ({ start, end, kind: "unknown", title: t("not recognised", "미인식") })),
  ];
}

export function MarkedUp({ text, reading }: { text: string; reading: normalizer.NormalizeResponse }): VNode {
  // Offsets count code points, and JavaScript's strings do not.
  const letters = Array.from(text);
  const markAt = new Array<Mark | undefined>(letters.length).fill(undefined);
  for (const mark of marksOf(reading)) {
    markAt.fill(mark, mark.start, mark.end);
  }
  const parts: ComponentChild[] = [];
  let start = 0;
  for (let end = 1; end <= letters.length; end += 1) {
    const mark = markAt[start];
    if (end === letters.length || markAt[end] !== mark) {
      const part = letters.slice(start, end).join("");
      parts.push(
        mark ? (
          <mark class={mark.kind} title={mark.title}>
            {part}
          </mark>
        ) : (
          part
        ),
      );
      start = end;
    }
  }
  return (
    <>
      <p class="label">{parts}</p>
      <p class="key">
        <b>{t("Key", "범례")}</b>
        <span class="known">{t("recognised", "인식됨")}</span>
        <span class="corrected">{t("typo corrected", "오타 교정")}</span>
        <span class="allergen">{t("allergen", "알레르기 유발성분")}</span>
        <span class="unknown">{t("not recognised", "미인식")}</span>
        <span class="amount">{t("amount", "함량")}</span>
        <span class="aside">{t("no ingredient", "성분 아님")}</span>
      </p>
    </>
  );
}
