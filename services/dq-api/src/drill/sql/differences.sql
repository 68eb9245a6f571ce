-- Goes before a query over `changes`, and gives it the columns of the change log.
-- A date may have a backfill beside its batch. The batch's job name is the greater.
WITH old AS (
    SELECT * REPLACE (coalesce(lineage_id, product_id) AS lineage_id)
    FROM earlier QUALIFY batch_job IS NOT DISTINCT FROM max(batch_job) OVER ()
), new AS (
    SELECT * REPLACE (coalesce(lineage_id, product_id) AS lineage_id)
    FROM later QUALIFY batch_job IS NOT DISTINCT FROM max(batch_job) OVER ()
), gone AS (
    FROM old ANTI JOIN new USING (product_id)
), come AS (
    FROM new ANTI JOIN old USING (product_id)
), pairs AS (
    SELECT 'CHANGED' AS change_type, old AS was, new AS now FROM new JOIN old USING (product_id)
    UNION ALL
    SELECT 'NEW', if(gone.product_id IS NULL, NULL, gone), come FROM come LEFT JOIN gone USING (lineage_id)
), compared AS (
    SELECT
        change_type, now.product_id, now.goods_no, now.product_brand, now.product_name, now.label_complete,
        if(change_type = 'NEW', was.product_id, NULL) AS renamed_from,
        if(change_type = 'NEW', NULL, list_filter([
            if(was.product_ingredients IS DISTINCT FROM now.product_ingredients, 'product_ingredients', NULL),
            if(was.product_name IS DISTINCT FROM now.product_name, 'product_name', NULL),
            if(was.product_brand IS DISTINCT FROM now.product_brand, 'product_brand', NULL),
            if(was.category IS DISTINCT FROM now.category, 'category', NULL),
            if(nullif(was.goods_no, '') IS DISTINCT FROM nullif(now.goods_no, ''), 'goods_no', NULL),
            if(was.rating IS DISTINCT FROM now.rating, 'rating', NULL),
            if(was.review_count IS DISTINCT FROM now.review_count, 'review_count', NULL),
            if(was.review_stats IS DISTINCT FROM now.review_stats, 'review_stats', NULL),
            if(was.variant_allergens != now.variant_allergens, 'variant_allergens', NULL)
        ], lambda field: field IS NOT NULL)) AS changed_fields,
        only_in(now.product_ingredients, was.product_ingredients) AS ingredients_added,
        only_in(was.product_ingredients, now.product_ingredients) AS ingredients_removed,
        if(was IS NULL, NULL, only_in(
            list_concat(now.allergens, now.variant_allergens), list_concat(was.allergens, was.variant_allergens)
        )) AS allergens_added,
        CASE WHEN was.product_ingredients != now.product_ingredients THEN
            if(was.product_ingredients_raw = now.product_ingredients_raw, 'reference', 'label')
        END AS ingredients_cause
    FROM pairs
), changes AS (
    FROM compared WHERE change_type = 'NEW' OR len(changed_fields) > 0
    UNION ALL BY NAME
    SELECT
        'REMOVED' AS change_type, gone.product_id, gone.goods_no, gone.product_brand, gone.product_name,
        gone.label_complete, come.product_id AS renamed_to
    FROM gone LEFT JOIN come USING (lineage_id)
)
