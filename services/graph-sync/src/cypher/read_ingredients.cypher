MATCH (ingredient:Ingredient) WHERE ingredient.ingredient_id IS :: STRING NOT NULL
RETURN {
    ingredient_id: ingredient.ingredient_id,
    inci_name: toStringOrNull(ingredient.inci_name),
    kor_name: toStringOrNull(ingredient.kor_name)
} AS row
