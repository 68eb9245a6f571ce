-- One date of history may hold several runs of the Python pipeline. Take the last, each product once.
SELECT *
FROM history
WHERE batch_job IS NOT DISTINCT FROM (SELECT max(batch_job) FROM history)
QUALIFY row_number() OVER (PARTITION BY product_id ORDER BY batch_date DESC, crawled_at DESC, goods_no) = 1
