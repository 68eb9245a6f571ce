SELECT CAST(COLUMNS(*) AS DOUBLE)
FROM (
    SELECT
        count(*) AS ingredients_unique,
        count(inci_name) AS ingredients_matched,
        ingredients_unique - ingredients_matched AS ingredients_unmatched,
        round(ingredients_matched / greatest(ingredients_unique, 1), 4) AS match_rate
    FROM totals LEFT JOIN inci ON kor_name = ingredient_name
), (
    SELECT sum(COLUMNS('(.*)')) AS '\1' FROM counted_changes
)
