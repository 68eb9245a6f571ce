-- A spreadsheet takes a cell that starts with one of these for a formula.
CREATE MACRO as_text(cell) AS
    CASE WHEN left(cell, 1) IN ('=', '+', '-', '@', chr(9), chr(13)) THEN '''' || cell ELSE cell END;

CREATE MACRO as_time(instant) AS CAST(make_timestamp(epoch_us(instant)) AS VARCHAR) || '+00:00';
