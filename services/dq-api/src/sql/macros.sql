-- An empty variable matches all.
CREATE MACRO is_asked(asked, cell) AS asked = '' OR lower(cell) = lower(asked);

CREATE MACRO is_found(product_id, goods_no, words) AS
    getvariable('search') = ''
    OR lower(getvariable('search')) IN (product_id, lower(goods_no))
    OR list_bool_and(list_transform(
        string_split(lower(getvariable('search')), ' '), lambda word: contains(replace(lower(words), ' ', ''), word)
    ));
