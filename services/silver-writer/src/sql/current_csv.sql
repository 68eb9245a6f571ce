SELECT
    category, main_category, sub_category, product_id, product_brand, product_name, product_name_raw,
    array_to_string(product_ingredients, '|') AS product_ingredients,
    product_ingredients_raw, rating, review_count,
    CAST(to_json(plain_stats(review_stats)) AS VARCHAR) AS review_stats,
    product_url, as_time(crawled_at) AS crawled_at, batch_job, as_time(batch_date) AS batch_date, goods_no, source_run_id
FROM silver
