-- Batches from before there were offers have only history and, for the newest, the error table.
-- The folders of a listing's Bronze file are its shop's categories.
WITH listings AS (
    SELECT
        batch_date, product_id, goods_no, product_brand, product_name_raw, error_type, label_complete,
        concat_ws(' ', category, shop, split_part(source_key, 'run_id=', 1)) AS shelf
    FROM offers
    UNION ALL
    SELECT
        batch_date, product_id, goods_no, product_brand, product_name_raw, NULL, label_complete,
        concat_ws(' ', category, main_category, sub_category)
    FROM source
    UNION ALL
    SELECT
        batch_date, product_id, goods_no, product_brand, product_name_raw, error_type, NULL,
        concat_ws(' ', category, main_category, sub_category)
    FROM errors
    WHERE error_type != 'UNMAPPED_RESIDUAL'
), sightings AS (
    SELECT
        product_id, coalesce(goods_no, '') AS goods_no, max(day_of(batch_date)) AS day,
        first(listings ORDER BY batch_date DESC, error_type NULLS FIRST, label_complete NULLS LAST) AS listing,
        folded(string_agg(DISTINCT concat_ws(' ', product_brand, product_name_raw, goods_no, shelf), ' ')) AS words
    FROM listings
    GROUP BY ALL
), hits AS (
    FROM sightings
    WHERE product_id = lower(getvariable('words'))
        OR folded(getvariable('words')) != '' AND list_bool_and(list_transform(
            regexp_split_to_array(getvariable('words'), '\s+'), lambda word: contains(words, folded(word))
        ))
), live AS (
    SELECT product_id, product_name, coalesce(lineage_id, product_id) AS lineage_id
    FROM source
    WHERE day_of(batch_date) = getvariable('date')
), lineages AS (
    SELECT product_id, arg_max(coalesce(lineage_id, product_id), batch_date) AS lineage_id FROM source GROUP BY ALL
), successors AS (
    SELECT hits.product_id, hits.goods_no, live AS successor
    FROM hits JOIN lineages USING (product_id) JOIN live USING (lineage_id)
    UNION ALL
    SELECT hits.product_id, hits.goods_no, live
    FROM hits JOIN sightings AS newer USING (goods_no) JOIN live ON live.product_id = newer.product_id
    WHERE hits.goods_no != '' AND newer.day = getvariable('date')
), traced AS (
    SELECT DISTINCT ON (product_id, goods_no) *, day = getvariable('date') AS is_live
    FROM hits LEFT JOIN successors USING (product_id, goods_no)
    ORDER BY product_id, goods_no, successor.product_id
)
SELECT
    day AS batch_date, product_id, goods_no,
    listing.product_brand, listing.product_name_raw, listing.error_type, listing.label_complete,
    CASE
        WHEN is_live THEN if(listing.error_type IS NULL, 'kept', 'rejected')
        ELSE if(successor IS NULL, 'removed', 'replaced')
    END AS fate,
    if(is_live, NULL, successor.product_id) AS successor_id,
    if(is_live, NULL, successor.product_name) AS successor_name,
    row_number() OVER (
        ORDER BY is_live DESC, day DESC, listing.error_type IS NOT NULL,
            listing.product_brand, listing.product_name_raw, goods_no, product_id
    ) AS place
FROM traced
