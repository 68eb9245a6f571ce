-- The 50 commonest ingredients of each category and of all. Names break ties, so no rank is shared.
SELECT
    category AS category_id,
    ingredient_name,
    usage_count,
    row_number() OVER (PARTITION BY category ORDER BY usage_count DESC, ingredient_name) AS rank,
    batch_job,
    batch_date
FROM (FROM uses UNION ALL BY NAME SELECT 'TOTAL' AS category, * FROM totals), batch
QUALIFY rank <= 50
ORDER BY category_id, rank
