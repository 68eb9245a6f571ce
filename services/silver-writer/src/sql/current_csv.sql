SELECT
    as_text(COLUMNS(['category', 'main_category', 'sub_category', 'product_id', 'product_brand', 'product_name', 'product_name_raw'])) AS '\0',
    as_text(array_to_string(product_ingredients, '|')) AS product_ingredients,
    as_text(product_ingredients_raw) AS product_ingredients_raw,
    rating,
    review_count,
    CAST(to_json(plain_stats(review_stats)) AS VARCHAR) AS review_stats,
    as_text(product_url) AS product_url,
    as_time(crawled_at) AS crawled_at,
    batch_job,
    as_time(batch_date) AS batch_date,
    as_text(goods_no) AS goods_no,
    source_run_id
FROM silver
