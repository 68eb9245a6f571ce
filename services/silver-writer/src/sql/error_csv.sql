SELECT
    category, main_category, sub_category, product_id, product_brand, product_name_raw, product_name,
    product_ingredients_raw, product_url, as_time(crawled_at) AS crawled_at, error_type, residual_text,
    batch_job, as_time(batch_date) AS batch_date, goods_no
FROM silver
