SELECT *, row_number() OVER (ORDER BY products DESC, piece) AS place
FROM (
    SELECT piece, count(DISTINCT product_id) AS products, min(product_name_raw) AS example
    FROM (SELECT product_id, product_name_raw, unnest(unknown_pieces) AS piece FROM source)
    GROUP BY piece
)
