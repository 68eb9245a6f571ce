-- One row per ingredient in use.
SELECT
    ingredient_name, inci_name, kor_name, eng_name, cosing_functions, status, cosmetic_restriction, other_restrictions,
    usage_count, batch_job, batch_date
FROM totals LEFT JOIN inci ON kor_name = ingredient_name, batch
ORDER BY usage_count DESC, ingredient_name
