-- An empty variable matches all.
CREATE MACRO is_asked(asked, cell) AS asked = '' OR lower(cell) = lower(asked);

CREATE MACRO is_found(product_id, goods_no, words) AS
    getvariable('search') = ''
    OR lower(getvariable('search')) IN (product_id, lower(goods_no))
    OR list_bool_and(list_transform(
        string_split(lower(getvariable('search')), ' '), lambda word: contains(replace(lower(words), ' ', ''), word)
    ));

CREATE MACRO day_of(instant) AS strftime(make_timestamp(epoch_us(instant)), '%Y-%m-%d');

-- The variable `names` has one a line.
CREATE MACRO meant_names() AS string_split(getvariable('names'), chr(10));

CREATE MACRO folded(words) AS regexp_replace(lower(words), '[^\pL\pN]', '', 'g');

-- Null where either is not known.
CREATE MACRO only_in(items, others) AS
    if(others IS NULL, NULL, list_filter(items, lambda item: NOT list_contains(others, item)));
