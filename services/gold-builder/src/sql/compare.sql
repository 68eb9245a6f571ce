-- How `silver` differs from `base`, the Silver before it. It ends in the view `changes`.
-- It joins only rows of one lineage, so it can run on each shard of lineages by itself.

-- Products are compared by a few words each, so that long lists stay out of the join and out of memory.
CREATE MACRO outline(name, stats_are_plain) AS TABLE
SELECT
    product_id, product_name, product_brand, category, goods_no, rating, review_count, crawled_at, variant_allergens,
    coalesce(lineage_id, product_id) AS lineage_id,
    hash(product_ingredients) AS ingredients,
    hash(CASE WHEN stats_are_plain THEN review_stats ELSE plain_stats(review_stats) END) AS stats
FROM query_table(name);

CREATE MACRO differs(name, old_value, new_value) AS CASE WHEN old_value IS DISTINCT FROM new_value THEN name END;

CREATE MACRO besides(names, others) AS
    list_filter(coalesce(names, []), lambda name: NOT list_contains(coalesce(others, []), name));

CREATE TABLE compared AS
WITH old AS (
    -- Another tool's Silver may repeat an id.
    FROM outline('base', getvariable('base_is_ours'))
    QUALIFY row_number() OVER (PARTITION BY product_id ORDER BY crawled_at DESC, goods_no, ingredients) = 1
), paired AS (
    SELECT
        product_id,
        coalesce(new.lineage_id, old.lineage_id) AS lineage_id,
        coalesce(new.ingredients, old.ingredients) AS ingredients,
        CASE WHEN old.product_id IS NULL THEN 'NEW' WHEN new.product_id IS NULL THEN 'REMOVED' ELSE 'CHANGED' END AS change_type,
        CASE WHEN change_type = 'CHANGED' THEN list_filter([
            differs('product_ingredients', old.ingredients, new.ingredients),
            differs('product_name', old.product_name, new.product_name),
            differs('product_brand', old.product_brand, new.product_brand),
            differs('category', old.category, new.category),
            differs('goods_no', nullif(old.goods_no, ''), new.goods_no),
            differs('rating', old.rating, new.rating),
            differs('review_count', old.review_count, new.review_count),
            differs('review_stats', old.stats, new.stats),
            -- What an old row does not know has not changed.
            differs('variant_allergens', coalesce(old.variant_allergens, new.variant_allergens), new.variant_allergens)
        ], lambda field: field IS NOT NULL) END AS changed_fields
    FROM outline('silver', true) AS new FULL JOIN old USING (product_id)
)
FROM paired WHERE change_type <> 'CHANGED' OR len(changed_fields) > 0;

-- Silver gives a renamed product the lineage of its old row, and no other product.
CREATE TABLE renames AS
SELECT old.product_id AS old_id, new.product_id AS new_id, old.ingredients <> new.ingredients AS has_other_ingredients
FROM (FROM compared WHERE change_type = 'NEW') AS new
JOIN (FROM compared WHERE change_type = 'REMOVED') AS old USING (lineage_id)
QUALIFY row_number() OVER (PARTITION BY lineage_id ORDER BY old_id, new_id) = 1;

-- The products whose ingredients are set beside those of their old row.
CREATE TABLE successions AS
FROM renames
UNION ALL
SELECT product_id, product_id, list_contains(changed_fields, 'product_ingredients')
FROM compared
WHERE list_has_any(changed_fields, ['product_ingredients', 'variant_allergens']);

-- The whole rows of the base that are needed.
CREATE VIEW old AS
FROM base SEMI JOIN (
    SELECT product_id FROM compared WHERE change_type = 'REMOVED' UNION ALL SELECT old_id FROM successions
) USING (product_id)
QUALIFY row_number() OVER (PARTITION BY product_id ORDER BY crawled_at DESC, goods_no, hash(product_ingredients)) = 1;

CREATE VIEW successors AS SELECT * FROM silver JOIN successions ON product_id = new_id;

CREATE TABLE reformulated (product_id, added, removed, allergens_added, cause) AS
SELECT
    new.product_id,
    besides(new.product_ingredients, old.product_ingredients),
    besides(old.product_ingredients, new.product_ingredients),
    besides(new.allergens, old.product_ingredients) || besides(
        CASE WHEN old.variant_allergens IS NOT NULL THEN new.variant_allergens END,
        list_concat(old.product_ingredients, old.variant_allergens)
    ),
    CASE
        WHEN NOT has_other_ingredients THEN NULL
        WHEN nfc_normalize(regexp_replace(old.product_ingredients_raw, '^[\s\pZ]+|[\s\pZ]+$', '', 'g'))
            = new.product_ingredients_raw THEN 'reference'
        ELSE 'label'
    END
FROM old JOIN successors AS new ON old.product_id = old_id;

-- One row per product that is not as it was.
CREATE VIEW changes AS
SELECT
    product_id, change_type, changed_fields, cause AS ingredients_cause,
    came.old_id AS renamed_from,
    went.new_id AS renamed_to,
    CASE WHEN change_type = 'CHANGED' THEN coalesce(added, []) ELSE added END AS ingredients_added,
    CASE WHEN change_type = 'CHANGED' THEN coalesce(removed, []) ELSE removed END AS ingredients_removed,
    CASE WHEN change_type = 'CHANGED' THEN coalesce(reformulated.allergens_added, []) ELSE reformulated.allergens_added END
        AS allergens_added
FROM compared
LEFT JOIN reformulated USING (product_id)
LEFT JOIN renames AS came ON came.new_id = product_id
LEFT JOIN renames AS went ON went.old_id = product_id;
