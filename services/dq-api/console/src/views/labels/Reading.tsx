// What a label says: whether it is complete, its allergens, and its formulas.

import type { VNode } from "preact";
import type { normalizer } from "../../api/types";
import { amount } from "../../language/format";
import { functions } from "../../language/functions";
import { t } from "../../language/language";
import { doubtCause, matchKind, presence, role } from "../../language/words";
import { FlagTags, flagsOf, IngredientName, useFlagWords } from "../../parts/ingredients";
import { Card, Notice, Soft, Tag } from "../../parts/layout";
import { IngredientTags, joined } from "../../parts/products";
import { Table } from "../../parts/Table";

interface Props {
  reading: normalizer.NormalizeResponse;
}

export function doubtText({ cause, text }: normalizer.Doubt): string {
  return text ? `${doubtCause(cause)}: ${text}` : doubtCause(cause);
}

export function Doubts({ reading }: Props): VNode | null {
  if (reading.complete) {
    return null;
  }
  return (
    <Notice>
      <strong>
        ⚠{" "}
        {t(
          "Not complete: what is not listed may be in the product all the same.",
          "전성분이 불완전합니다. 여기에 없는 성분도 들어 있을 수 있습니다.",
        )}
      </strong>
      <ul>
        {reading.doubts.map((doubt, place) => (
          <li key={place}>{doubtText(doubt)}</li>
        ))}
      </ul>
    </Notice>
  );
}

export function LabelAllergens({ reading }: Props): VNode {
  const byPlace = Map.groupBy(reading.allergens, (allergen) => allergen.presence);
  const avoided = [...new Set(reading.avoided.map((found) => found.name))];
  return (
    <>
      {reading.complete && byPlace.size === 0 && (
        <Notice tone="good">
          {t(
            "It was read completely, and has no listed allergen.",
            "전성분을 모두 확인했으며, 목록에 있는 알레르기 유발성분은 없습니다.",
          )}
        </Notice>
      )}
      {[...byPlace].map(([place, allergens]) => (
        <p key={place}>
          {t(`Allergens ${presence(place)}`, `알레르기 유발성분(${presence(place)})`)}{" "}
          <IngredientTags names={allergens.map((allergen) => allergen.name)} tone="bad" />
        </p>
      ))}
      {avoided.length > 0 && (
        <p>
          {t("From your avoid list", "내 회피 목록의 성분")} <IngredientTags names={avoided} tone="bad" />
        </p>
      )}
    </>
  );
}

export function ReadFormulas({ reading }: Props): VNode {
  const main = { ...reading, role: "ROLE_MAIN" };
  const hasMain = reading.ingredients.length + reading.unknown.length > 0;
  const formulas = hasMain ? [main, ...reading.other_formulas] : reading.other_formulas;
  return (
    <>
      {formulas.map((formula, place) => {
        const title = [role(formula.role), ...formula.headers].join(" · ");
        return (
          <Card key={place} title={title}>
            {formula.unknown.map((piece) => (
              <p key={piece.start}>
                <Tag tone="warn">{t("not recognised", "미인식")}</Tag> {piece.text}{" "}
                {piece.suggestions.length > 0 && (
                  <span class="soft">
                    ({t("near it", "비슷한 성분")}: {piece.suggestions.join(", ")})
                  </span>
                )}
              </p>
            ))}
            <Ingredients name={title} ingredients={formula.ingredients} />
          </Card>
        );
      })}
    </>
  );
}

function Ingredients({ name, ingredients }: { name: string; ingredients: normalizer.Ingredient[] }): VNode {
  const flagWords = useFlagWords();
  return (
    <Table
      name={name}
      rows={ingredients}
      first={ingredients.length}
      empty={t("No ingredient was recognised.", "인식된 성분이 없습니다.")}
      columns={[
        {
          title: t("Ingredient", "성분"),
          value: (found) => found.name,
          cell: (found) => <IngredientName name={found.name} inci={found.facts?.inci_name} position={found.position} />,
        },
        { title: t("INCI name", "INCI명"), value: (found) => found.facts?.inci_name, fileOnly: true },
        { title: t("Printed as", "원문 표기"), value: (found) => found.text, fileOnly: true },
        {
          title: t("Flags", "분류"),
          value: (found) => joined(flagWords(flagsOf(found.facts)).flat()),
          cell: (found) => (
            <>
              <FlagTags flags={flagsOf(found.facts)} />
              {found.may_contain && <Tag>{t("may contain", "일부 색상에만 함유")}</Tag>}
              {found.match !== "MATCH_EXACT" && (
                <Soft>
                  {found.text} ({matchKind(found.match)})
                </Soft>
              )}
            </>
          ),
        },
        { title: t("What it does", "배합 목적"), value: (found) => functions(found.facts?.functions ?? []) },
        {
          title: t("Amount", "함량"),
          numeric: true,
          value: (found) => (found.concentration ? amount(found.concentration) : ""),
        },
      ]}
    />
  );
}
