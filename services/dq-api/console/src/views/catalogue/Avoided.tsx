// What a product has of the user's avoid list. The catalogue's own search decides it.

import type { VNode } from "preact";
import { useRead } from "../../api/reads";
import type { catalogue, normalizer, pages } from "../../api/types";
import { t } from "../../language/language";
import { said } from "../../language/said";
import { Loaded } from "../../parts/Loaded";
import { Notice } from "../../parts/layout";
import { IngredientTags } from "../../parts/products";
import { avoidList, linesOf } from "../../settings";

export function Avoided({ page, id }: { page: pages.ProductPage; id: string }): VNode | null {
  const without = linesOf(avoidList.get());
  const request = { batch_date: page.batch_date, words: id, without, doubtful: true };
  const query = useRead("find", request, { enabled: without.length > 0 });
  if (without.length === 0) {
    return null;
  }
  return <Loaded query={query}>{(found) => <Verdict found={found} formulas={page.formulas} />}</Loaded>;
}

function Verdict({ found, formulas }: { found: catalogue.Found; formulas: pages.SoldFormula[] }): VNode {
  if (found.total > 0) {
    return <Notice tone="good">{t("It has nothing of your avoid list.", "내 회피 목록의 성분이 없습니다.")}</Notice>;
  }
  const [doubtful] = found.doubtful;
  if (doubtful) {
    return (
      <Notice>
        {t("It may have something of your avoid list: ", "내 회피 목록의 성분이 있을 수 있습니다: ")}
        {doubtful.doubts.map(said).join(", ")}
      </Notice>
    );
  }
  const isAvoided = ({ name, families, allergen_lists, regulations }: normalizer.Profile) =>
    found.terms.some(
      (term) => term.ingredients.includes(name) || [...families, ...allergen_lists, ...regulations].includes(term.list),
    );
  const avoided = formulas.flatMap((formula) => formula.ingredients).filter(isAvoided);
  return (
    <Notice tone="bad">
      {t("From your avoid list, it has ", "내 회피 목록의 성분이 있습니다: ")}
      <IngredientTags names={[...new Set(avoided.map((profile) => profile.name))]} />
    </Notice>
  );
}
