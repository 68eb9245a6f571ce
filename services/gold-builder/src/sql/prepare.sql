-- What the other files share.
CREATE VIEW batch AS
SELECT
    getvariable('batch_job') AS batch_job,
    to_timestamp(getvariable('batch_micros') // 1000000) AS batch_date,
    getvariable('silver_snapshot') AS silver_snapshot_id;
