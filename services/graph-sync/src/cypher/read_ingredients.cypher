// The bulk importer leaves an empty list out. Without an allergen flag, the families are not known.
MATCH (ingredient:Ingredient) WHERE ingredient.ingredient_id IS :: STRING NOT NULL
WITH ingredient, CASE WHEN ingredient.allergen IS NOT NULL THEN [] END AS absent
RETURN {
    ingredient_id: ingredient.ingredient_id,
    inci_name: toStringOrNull(ingredient.inci_name),
    kor_name: toStringOrNull(ingredient.kor_name),
    functions: CASE WHEN ingredient.functions IS :: LIST<STRING> THEN coalesce(ingredient.functions, []) END,
    families: CASE WHEN ingredient.families IS :: LIST<STRING> THEN coalesce(ingredient.families, absent) END,
    allergen: toBooleanOrNull(ingredient.allergen),
    allergen_lists: CASE WHEN ingredient.allergen_lists IS :: LIST<STRING> THEN coalesce(ingredient.allergen_lists, absent) END
} AS row
