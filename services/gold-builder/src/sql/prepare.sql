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

CREATE VIEW inci_mapping AS FROM whole_mapping SEMI JOIN totals ON kor_name = ingredient_name;

-- Products are compared by a few words each, so that long lists stay out of the join and out of memory.
CREATE MACRO outline(name, stats_are_plain) AS TABLE
SELECT
    product_id, product_name, product_brand, category, goods_no, rating, review_count, crawled_at,
    hash(product_ingredients) AS ingredients,
    hash(CASE WHEN stats_are_plain THEN review_stats ELSE plain_stats(review_stats) END) AS stats
FROM query_table(name);

CREATE MACRO differs(name, old_value, new_value) AS CASE WHEN old_value IS DISTINCT FROM new_value THEN name END;

CREATE TABLE compared AS
WITH old AS (
    -- Another tool's Silver may repeat an id.
    FROM outline('base', getvariable('base_is_ours'))
    QUALIFY row_number() OVER (PARTITION BY product_id ORDER BY crawled_at DESC, goods_no, ingredients) = 1
), paired AS (
    SELECT
        product_id,
        CASE WHEN old.product_id IS NULL THEN 'NEW' WHEN new.product_id IS NULL THEN 'REMOVED' ELSE 'CHANGED' END AS change_type,
        CASE WHEN change_type = 'CHANGED' THEN list_filter([
            differs('product_ingredients', old.ingredients, new.ingredients),
            differs('product_name', old.product_name, new.product_name),
            differs('product_brand', old.product_brand, new.product_brand),
            differs('category', old.category, new.category),
            differs('goods_no', nullif(old.goods_no, ''), new.goods_no),
            differs('rating', old.rating, new.rating),
            differs('review_count', old.review_count, new.review_count),
            differs('review_stats', old.stats, new.stats)
        ], lambda field: field IS NOT NULL) END AS changed_fields
    FROM outline('silver', true) AS new FULL JOIN old USING (product_id)
)
SELECT *, list_contains(changed_fields, 'product_ingredients') AS has_other_ingredients
FROM paired
WHERE change_type <> 'CHANGED' OR len(changed_fields) > 0;

-- The whole rows of the base that are needed.
CREATE VIEW old AS
FROM base SEMI JOIN (FROM compared WHERE change_type = 'REMOVED' OR has_other_ingredients) USING (product_id)
QUALIFY row_number() OVER (PARTITION BY product_id ORDER BY crawled_at DESC, goods_no, hash(product_ingredients)) = 1;

CREATE TABLE reformulated (product_id, added, removed, cause) AS
SELECT
    product_id,
    list_filter(new.product_ingredients, lambda name: NOT list_contains(coalesce(old.product_ingredients, []), name)),
    list_filter(coalesce(old.product_ingredients, []), lambda name: NOT list_contains(new.product_ingredients, name)),
    CASE WHEN nfc_normalize(regexp_replace(old.product_ingredients_raw, '^[\s\pZ]+|[\s\pZ]+$', '', 'g'))
        = new.product_ingredients_raw THEN 'reference' ELSE 'label' END
FROM old JOIN (FROM silver SEMI JOIN (FROM compared WHERE has_other_ingredients) USING (product_id)) AS new USING (product_id);

-- One row per product that is not as it was.
CREATE VIEW changes AS
SELECT
    product_id, change_type, changed_fields, cause AS ingredients_cause,
    CASE WHEN change_type = 'CHANGED' THEN coalesce(added, []) END AS ingredients_added,
    CASE WHEN change_type = 'CHANGED' THEN coalesce(removed, []) END AS ingredients_removed
FROM compared LEFT JOIN reformulated USING (product_id);
