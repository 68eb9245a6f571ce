UNWIND $rows AS row
MERGE (ingredient:Ingredient {ingredient_id: row.ingredient_id})
SET ingredient += row
