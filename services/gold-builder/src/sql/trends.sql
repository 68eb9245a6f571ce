-- One row per day and ingredient. A mention is one keyword in one snapshot.
WITH days AS (
    SELECT
        batch_date, ingredient_name, min(rank) AS best_rank, count(*) AS mentions,
        list_sort(list(DISTINCT keyword)) AS keywords, list_sort(list(DISTINCT source)) AS sources
    FROM mentions
    GROUP BY ALL
), products AS (
    SELECT ingredient_name, list_sort(list(DISTINCT product_id)) AS ids
    FROM (SELECT product_id, unnest(product_ingredients) AS ingredient_name FROM silver) SEMI JOIN days USING (ingredient_name)
    GROUP BY ALL
)
SELECT days.*, coalesce(len(ids), 0) AS product_count, coalesce(ids, []) AS product_ids
FROM days LEFT JOIN products USING (ingredient_name)
