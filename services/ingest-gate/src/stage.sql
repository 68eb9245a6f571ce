-- Types the framed records of one folder's run. The variable `records` names their file.
WITH typed AS (
    SELECT
        *,
        coalesce(
            -- Seconds or milliseconds since 1970.
            CASE WHEN regexp_full_match(crawled_at, '\d{10}(\.\d+)?') THEN to_timestamp(try_cast(crawled_at AS DOUBLE)) END,
            CASE WHEN regexp_full_match(crawled_at, '\d{13}') THEN to_timestamp(try_cast(crawled_at AS DOUBLE) / 1000) END,
            -- ISO 8601 and its usual bends. The year comes first, since only that is unambiguous.
            CASE WHEN regexp_matches(crawled_at, '^\d{4}\D') THEN try_cast(
                regexp_replace(
                    regexp_replace(upper(crawled_at), '^(\d{4})[./년] ?(\d\d?)[./월] ?(\d\d?)[.일]?', '\1-\2-\3'),
                    ' ([+-]\d\d:?\d\d)$', '\1'
                ) AS TIMESTAMPTZ
            ) END,
            try_strptime(replace(crawled_at, ' GMT', ' +0000'), [
                '%Y%m%d', '%Y%m%d_%H%M%S', '%Y%m%dT%H%M%S', '%Y%m%dT%H%M%SZ', '%Y%m%d%H%M%S',
                '%a, %d %b %Y %H:%M:%S %z', '%d %b %Y', '%b %d, %Y'
            ])
        ) AS crawled_time
    FROM read_json(getvariable('records'), format = 'newline_delimited', maximum_object_size = 8388608, columns = {
        goods_no: 'VARCHAR', brand: 'VARCHAR', name: 'VARCHAR', main_category: 'VARCHAR', sub_category: 'VARCHAR',
        ingredients: 'VARCHAR', url: 'VARCHAR', rating: 'VARCHAR', review_count: 'VARCHAR', crawled_at: 'VARCHAR',
        review_stats: 'MAP(VARCHAR, MAP(VARCHAR, VARCHAR))', malformed: 'VARCHAR',
        source_run_id: 'VARCHAR', source_key: 'VARCHAR'
    })
)
SELECT
    coalesce(COLUMNS(['goods_no', 'brand', 'name', 'main_category', 'sub_category', 'ingredients', 'url']), '') AS '\0',
    try_cast(replace(regexp_extract(rating, '^(\d+([.,]\d+)?) ?(점|/ ?5)?$', 1), ',', '.') AS FLOAT) AS rating,
    try_cast(regexp_extract(regexp_replace(review_count, '[, ]', '', 'g'), '^\(?(\d+)(\.0+)?[건개+]?\)?$', 1) AS INTEGER) AS review_count,
    review_stats,
    crawled_time AS crawled_at,
    source_run_id,
    source_key,
    coalesce(malformed, CASE WHEN crawled_at <> '' AND crawled_time IS NULL
        THEN 'crawled_at is not a time with its year first: ' || left(crawled_at, 40) END) AS malformed
FROM typed
