// An ingredient in a formula's table, and the lists that have it.

import type { VNode } from "preact";
import type { normalizer } from "../api/types";
import { t } from "../language/language";
import { Link, Soft, Tag } from "./layout";
import { useLists } from "./lists";

export type Flags = Pick<normalizer.Profile, "allergen_lists" | "families" | "conditional_families">;

export function IngredientName({ name, inci, position }: { name: string; inci?: string; position: number }): VNode {
  return (
    <div class="numbered">
      <span class="soft">{position}</span>
      <div>
        <Link to="ingredient" values={{ name }}>
          {name}
        </Link>
        <Soft>{inci}</Soft>
      </div>
    </div>
  );
}

export function flagsOf(facts: normalizer.Facts | undefined): Flags {
  const ofKinds = (...kinds: normalizer.Kind[]) => (facts?.lists ?? []).filter((entry) => kinds.includes(entry.kind));
  const ids = (entries: normalizer.ListEntry[]) => [...new Set(entries.map((entry) => entry.list))];
  const families = ofKinds("KIND_FAMILY", "KIND_UV_FILTERS");
  const certain = ids(families.filter((entry) => !entry.conditional && entry.entry !== "possible"));
  return {
    allergen_lists: ids(ofKinds("KIND_ALLERGENS")),
    families: ids(families),
    conditional_families: ids(families).filter((id) => !certain.includes(id)),
  };
}

/** Gives the words for an ingredient's lists of allergens, and for its families. */
export function useFlagWords(): (flags: Flags) => [allergens: string[], families: string[]] {
  const { titleOf } = useLists();
  const shortTitles: Record<string, string> = {
    "kr-allergens": t("allergen in Korea", "알레르기(국내)"),
    "eu-allergens": t("allergen in the EU", "알레르기(EU)"),
  };
  const ofSomeGrades = t(" (some grades)", "(원료에 따라)");
  return ({ allergen_lists, families, conditional_families }) => [
    allergen_lists.map((id) => shortTitles[id] ?? titleOf(id)),
    families.map((id) => titleOf(id) + (conditional_families.includes(id) ? ofSomeGrades : "")),
  ];
}

export function FlagTags({ flags }: { flags: Flags }): VNode {
  const [allergens, families] = useFlagWords()(flags);
  return (
    <>
      {allergens.map((word) => (
        <Tag key={word} tone="bad">
          {word}
        </Tag>
      ))}
      {families.map((word) => (
        <Tag key={word}>{word}</Tag>
      ))}
    </>
  );
}
