-- A date may have a backfill beside its batch. The batch's job name is the greater.
WITH counted AS (
    SELECT
        day_of(batch_date) AS day, batch_job, category,
        count(*) FILTER (list_has_any(product_ingredients, meant_names())) AS products,
        count(*) AS category_products
    FROM source
    GROUP BY day, batch_job, category
    QUALIFY batch_job IS NOT DISTINCT FROM max(batch_job) OVER (PARTITION BY day)
)
SELECT
    day AS batch_date, category, products, category_products, round(products / category_products, 4) AS share,
    row_number() OVER (ORDER BY day, category) AS place
FROM counted
