// The formulas that a batch stored of a product, with what each ingredient is for.

import type { VNode } from "preact";
import type { catalogue, normalizer, pages } from "../../api/types";
import { counted } from "../../language/format";
import { functions } from "../../language/functions";
import { t } from "../../language/language";
import { FlagTags, IngredientName, useFlagWords } from "../../parts/ingredients";
import { Card, Soft } from "../../parts/layout";
import { Difference, IngredientTags, joined } from "../../parts/products";
import { Table } from "../../parts/Table";

const INGREDIENTS_SHOWN = 15;

const namesOf = (profiles: normalizer.Profile[]): string[] => profiles.map((profile) => profile.name);

export function formulaTitle(formula: pages.SoldFormula, place: number, item: catalogue.Item): string {
  const numbers = formula.goods_numbers.join(", ");
  if (formula.is_gift) {
    return t(`A gift or a sister product (${numbers})`, `증정품 또는 함께 표기된 제품 (${numbers})`);
  }
  if (item.kind !== "product") {
    return t(`Formula ${place + 1}`, `구성 ${place + 1}`);
  }
  return place === 0
    ? t("Ingredients", "성분")
    : t(`Another listing's formula (${numbers})`, `다른 판매 건의 성분 (${numbers})`);
}

export function Formulas({ formulas, item }: { formulas: pages.SoldFormula[]; item: catalogue.Item }): VNode {
  const own = namesOf(formulas[0]?.ingredients ?? []);
  const card = (formula: pages.SoldFormula, place: number) => {
    const names = namesOf(formula.ingredients);
    const title = formulaTitle(formula, place, item);
    const isVariant = place > 0 && item.kind === "product" && !formula.is_gift;
    const allergens = namesOf(formula.ingredients.filter((profile) => profile.allergen_lists.length > 0));
    const count = counted(names.length, "ingredient", "개 성분");
    return (
      <Card key={place} title={title}>
        {isVariant && (
          <Difference
            added={names.filter((name) => !own.includes(name))}
            removed={own.filter((name) => !names.includes(name))}
            allergens={allergens.filter((name) => !own.includes(name))}
          />
        )}
        {place > 0 && !isVariant && <IngredientTags names={allergens} tone="bad" />}
        {formula.possible.length > 0 && (
          <Soft>
            {t("It may also have", "들어 있을 수 있는 성분")}{" "}
            <IngredientTags names={namesOf(formula.possible)} tone="warn" />
          </Soft>
        )}
        <details open={place === 0}>
          <summary>{count}</summary>
          <Profiles name={`${item.product_name} ${title}`} profiles={formula.ingredients} />
        </details>
      </Card>
    );
  };
  return <>{formulas.map(card)}</>;
}

function Profiles({ name, profiles }: { name: string; profiles: normalizer.Profile[] }): VNode {
  const flagWords = useFlagWords();
  return (
    <Table
      name={name}
      rows={profiles}
      first={INGREDIENTS_SHOWN}
      columns={[
        {
          title: t("Ingredient", "성분"),
          value: (profile) => profile.name,
          cell: (profile) => (
            <IngredientName name={profile.name} inci={profile.inci_name} position={profiles.indexOf(profile) + 1} />
          ),
        },
        { title: t("INCI name", "INCI명"), value: (profile) => profile.inci_name, fileOnly: true },
        {
          title: t("Flags", "분류"),
          value: (profile) => joined(flagWords(profile).flat()),
          cell: (profile) => <FlagTags flags={profile} />,
        },
        { title: t("What it does", "배합 목적"), value: (profile) => functions(profile.functions) },
      ]}
    />
  );
}
