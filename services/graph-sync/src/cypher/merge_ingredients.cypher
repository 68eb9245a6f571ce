UNWIND $rows AS row
MERGE (ingredient:Ingredient {ingredient_id: row.ingredient_id})
SET ingredient.inci_name = row.inci_name, ingredient.kor_name = row.kor_name
