-- Goes before a query over `product_rows`.
WITH product_rows AS (
    SELECT
        day_of(batch_date) AS batch_date,
        batch_job, product_id, goods_no, product_brand, product_name, product_name_raw, category,
        product_ingredients, product_ingredients_raw, allergens, round(CAST(rating AS DOUBLE), 2) AS rating,
        review_count, source_key, label_complete, unknown_pieces, has_variants, variant_allergens,
        coalesce(lineage_id, product_id) AS lineage_id
    FROM source
)
