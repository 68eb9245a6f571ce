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
