SELECT
    as_text(COLUMNS([
        'category', 'main_category', 'sub_category', 'product_id', 'product_brand', 'product_name_raw', 'product_name',
        'product_ingredients_raw', 'product_url'
    ])) AS '\0',
    as_time(crawled_at) AS crawled_at,
    error_type,
    as_text(residual_text) AS residual_text,
    batch_job,
    as_time(batch_date) AS batch_date,
    as_text(goods_no) AS goods_no
FROM silver
