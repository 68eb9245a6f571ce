-- What a shard hands to `sum.sql`. `silver` is its share of the published batch.

-- A product lists each ingredient once, so counting rows counts products.
CREATE TABLE counted_uses AS
SELECT category, ingredient_name, count(*) AS usage_count
FROM (SELECT category, unnest(product_ingredients) AS ingredient_name FROM silver)
GROUP BY ALL;

CREATE TABLE counted_changes AS
SELECT
    count(*) FILTER (change_type = 'NEW') AS products_new,
    count(*) FILTER (change_type = 'REMOVED') AS products_removed,
    count(*) FILTER (change_type = 'CHANGED') AS products_changed,
    count(*) FILTER (ingredients_cause = 'label') AS products_reformulated,
    count(renamed_from) AS products_renamed,
    count(*) FILTER (len(allergens_added) > 0) AS products_gained_allergens
FROM changes;

CREATE TABLE gained_allergens AS
SELECT product_name, product_brand, allergens_added
FROM silver JOIN (FROM reformulated WHERE len(allergens_added) > 0) USING (product_id);
