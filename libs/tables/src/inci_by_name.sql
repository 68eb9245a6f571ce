-- kor_name is not unique. Of its rows, take one with an INCI name, then the lowest code.
SELECT * REPLACE (nullif(trim(inci_name), '') AS inci_name)
FROM inci_mapping
WHERE kor_name IS NOT NULL
QUALIFY row_number() OVER (
    PARTITION BY kor_name
    ORDER BY nullif(trim(inci_name), '') IS NULL, try_cast(ingredient_code AS BIGINT), inci_name, eng_name
) = 1
