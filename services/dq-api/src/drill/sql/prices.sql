WITH ids AS (
    SELECT getvariable('product_id') AS product_id
    UNION
    SELECT product_id
    FROM source
    WHERE coalesce(lineage_id, product_id) = (
        SELECT arg_max(coalesce(lineage_id, product_id), batch_date) FROM source WHERE product_id = getvariable('product_id')
    )
), prices AS (
    -- A listing that stands in two of a shop's categories was crawled twice.
    SELECT DISTINCT day_of(batch_date) AS batch_date, shop, goods_no, price, currency
    FROM offers SEMI JOIN ids USING (product_id)
    WHERE price IS NOT NULL
)
SELECT *, row_number() OVER (ORDER BY batch_date, shop, goods_no, price) AS place FROM prices
