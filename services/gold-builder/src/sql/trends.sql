-- One row per day and ingredient or family. A mention is one keyword in one snapshot.
WITH days AS (
    SELECT
        batch_date, ingredient_name, family, min(rank) AS best_rank, count(*) AS mentions,
        list_sort(list(DISTINCT keyword)) AS keywords, list_sort(list(DISTINCT source)) AS sources
    FROM mentions
    GROUP BY ALL
), by_ingredient AS (
    SELECT ingredient_name AS name, list_sort(list(DISTINCT product_id)) AS ids
    FROM (SELECT product_id, unnest(product_ingredients) AS ingredient_name FROM silver) SEMI JOIN days USING (ingredient_name)
    GROUP BY ALL
), by_family AS (
    SELECT family AS name, list_sort(list(DISTINCT product_id)) AS ids
    FROM (SELECT product_id, unnest(families) AS family FROM silver) SEMI JOIN days USING (family)
    GROUP BY ALL
)
SELECT
    days.*,
    coalesce(CASE WHEN family IS NULL THEN by_ingredient.ids ELSE by_family.ids END, []) AS product_ids,
    len(product_ids) AS product_count
FROM days
LEFT JOIN by_ingredient ON by_ingredient.name = ingredient_name
LEFT JOIN by_family ON by_family.name = family
