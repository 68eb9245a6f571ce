-- NEW and CHANGED rows have the new values, and REMOVED rows the old.
WITH products AS (
    SELECT * FROM silver JOIN changes USING (product_id)
    UNION ALL BY NAME
    SELECT * FROM old JOIN changes USING (product_id) WHERE change_type = 'REMOVED'
)
SELECT
    batch.*, product_id, category AS category_id, change_type, product_name, product_brand, product_ingredients,
    rating, review_count, review_stats, goods_no, changed_fields, ingredients_added, ingredients_removed, ingredients_cause,
    coalesce(lineage_id, product_id) AS lineage_id, renamed_from, renamed_to, allergens_added, label_complete
FROM products, batch
