-- Batches from before there were offers have only the listings that stand for their products.
, listings AS (
    SELECT batch_date, goods_no, product_id, product_brand, product_name_raw FROM product_rows
    UNION ALL
    SELECT day_of(batch_date), goods_no, product_id, product_brand, product_name_raw
    FROM offers
), seen AS (
    FROM listings
    WHERE getvariable('key') IN (product_id, lower(goods_no)) AND batch_date < getvariable('date')
    QUALIFY rank() OVER (ORDER BY batch_date DESC) = 1
), traced AS (
    SELECT DISTINCT ON (product_id) seen.*, coalesce(product_rows.lineage_id, product_id) AS lineage
    FROM seen LEFT JOIN product_rows USING (batch_date, product_id)
    ORDER BY product_id, seen.goods_no
), successors AS (
    SELECT DISTINCT ON (lineage_id) lineage_id AS lineage, product_rows AS successor
    FROM product_rows
    WHERE batch_date = getvariable('date') AND lineage_id IN (SELECT lineage FROM traced)
    ORDER BY lineage_id, batch_job DESC
)
SELECT *, row_number() OVER (ORDER BY product_id) AS place FROM traced LEFT JOIN successors USING (lineage)
