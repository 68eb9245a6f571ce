SELECT CAST(COLUMNS(*) AS DOUBLE)
FROM (
    SELECT
        count(*) AS ingredients_unique,
        count(inci_name) AS ingredients_matched,
        ingredients_unique - ingredients_matched AS ingredients_unmatched,
        round(ingredients_matched / greatest(ingredients_unique, 1), 4) AS match_rate
    FROM totals LEFT JOIN inci ON kor_name = ingredient_name
), (
    SELECT
        count(*) FILTER (change_type = 'NEW') AS products_new,
        count(*) FILTER (change_type = 'REMOVED') AS products_removed,
        count(*) FILTER (change_type = 'CHANGED') AS products_changed,
        count(*) FILTER (ingredients_cause = 'label') AS products_reformulated,
        count(renamed_from) AS products_renamed,
        count(*) FILTER (len(allergens_added) > 0) AS products_gained_allergens
    FROM changes
)
