-- An empty variable matches all.
CREATE MACRO is_asked(asked, cell) AS asked = '' OR lower(cell) = lower(asked);

CREATE MACRO is_found(product_id, goods_no, words) AS
    getvariable('search') = ''
    OR lower(getvariable('search')) IN (product_id, lower(goods_no))
    OR list_bool_and(list_transform(
        string_split(lower(getvariable('search')), ' '), lambda word: contains(replace(lower(words), ' ', ''), word)
    ));

CREATE MACRO as_date(instant) AS strftime(make_timestamp(epoch_us(instant)), '%Y-%m-%d');

CREATE MACRO as_product() AS TABLE
SELECT
    as_date(batch_date) AS batch_date, batch_job, product_id, goods_no, product_brand, product_name, product_name_raw,
    category, product_ingredients, product_ingredients_raw, allergens, round(CAST(rating AS DOUBLE), 2) AS rating,
    review_count, source_key
FROM query_table('source');
