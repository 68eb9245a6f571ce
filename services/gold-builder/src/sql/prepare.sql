-- What the other files share. `silver` is the published batch, and `base` the Silver before it.

CREATE VIEW batch AS
SELECT
    getvariable('batch_job') AS batch_job,
    to_timestamp(getvariable('batch_micros') // 1000000) AS batch_date,
    getvariable('silver_snapshot') AS silver_snapshot_id;

-- A product lists each ingredient once, so counting rows counts products.
CREATE TABLE uses AS
SELECT category, ingredient_name, count(*) AS usage_count
FROM (SELECT category, unnest(product_ingredients) AS ingredient_name FROM silver)
GROUP BY ALL;

CREATE TABLE totals AS
SELECT ingredient_name, CAST(sum(usage_count) AS BIGINT) AS usage_count FROM uses GROUP BY ALL;

-- Another tool's Silver may repeat an id.
CREATE VIEW old AS
SELECT DISTINCT ON (product_id) * FROM base ORDER BY product_id, crawled_at DESC, goods_no;

CREATE MACRO differs(name, old_value, new_value) AS CASE WHEN old_value IS DISTINCT FROM new_value THEN name END;

-- One row per product that is not as it was.
CREATE TABLE changes AS
WITH compared AS (
    SELECT
        product_id,
        CASE WHEN old.product_id IS NULL THEN 'NEW' WHEN new.product_id IS NULL THEN 'REMOVED' ELSE 'CHANGED' END AS change_type,
        CASE WHEN change_type = 'CHANGED' THEN list_filter([
            differs('product_ingredients', old.product_ingredients, new.product_ingredients),
            differs('product_name', old.product_name, new.product_name),
            differs('product_brand', old.product_brand, new.product_brand),
            differs('category', old.category, new.category),
            differs('goods_no', nullif(old.goods_no, ''), new.goods_no),
            differs('rating', old.rating, new.rating),
            differs('review_count', old.review_count, new.review_count),
            CASE WHEN old.review_stats IS DISTINCT FROM new.review_stats
                THEN differs('review_stats', plain_stats(old.review_stats), plain_stats(new.review_stats)) END
        ], lambda field: field IS NOT NULL) END AS changed_fields,
        CASE WHEN change_type = 'CHANGED' THEN list_filter(
            new.product_ingredients, lambda name: NOT list_contains(coalesce(old.product_ingredients, []), name)
        ) END AS ingredients_added,
        CASE WHEN change_type = 'CHANGED' THEN list_filter(
            coalesce(old.product_ingredients, []), lambda name: NOT list_contains(new.product_ingredients, name)
        ) END AS ingredients_removed,
        CASE WHEN list_contains(changed_fields, 'product_ingredients') THEN
            CASE WHEN nfc_normalize(regexp_replace(old.product_ingredients_raw, '^[\s\pZ]+|[\s\pZ]+$', '', 'g'))
                = new.product_ingredients_raw THEN 'reference' ELSE 'label' END
        END AS ingredients_cause
    FROM silver AS new FULL JOIN old USING (product_id)
)
SELECT * FROM compared WHERE change_type <> 'CHANGED' OR len(changed_fields) > 0;
