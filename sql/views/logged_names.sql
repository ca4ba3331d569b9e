-- The names that CANN's debug lines give to the ops of a run's subscription dumps.
-- One row per op whose match is unambiguous.
--
-- Columns:
--   capture_id: The dump.
--   op_id: The execution.
--   name: The op's name.
--   op_type: Its type.
-- The lines have no op index, so they are matched by thread and duration. If those that share
-- both differ in name, they are matched in order, which takes one log, one dump and none missing.
WITH lines AS (
  SELECT workload, run, logged_ops.*
  FROM logged_ops
  JOIN captures USING (capture_id)
),

records AS (
  SELECT workload, run, capture_id, op_id, launch_thread_id AS thread_id, duration_ns
  FROM ops
  JOIN captures USING (capture_id)
  WHERE kind = 'subscription'
),

placed_lines AS (
  SELECT
    *,
    row_number() OVER (alike ORDER BY line) AS place,
    count(*) OVER alike AS line_count,
    min(capture_id) OVER alike = max(capture_id) OVER alike AS is_from_one_log,
    min((name, op_type)) OVER alike = max((name, op_type)) OVER alike AS is_unanimous
  FROM lines
  WINDOW alike AS (PARTITION BY workload, run, thread_id, duration_ns)
),

placed_records AS (
  SELECT
    *,
    row_number() OVER (alike ORDER BY op_id) AS place,
    count(*) OVER alike AS record_count,
    min(capture_id) OVER alike = max(capture_id) OVER alike AS is_from_one_dump
  FROM records
  WINDOW alike AS (PARTITION BY workload, run, thread_id, duration_ns)
)

SELECT placed_records.capture_id, op_id, name, op_type
FROM placed_records
JOIN placed_lines USING (workload, run, thread_id, duration_ns, place)
WHERE (is_unanimous AND line_count >= record_count)
  OR (is_from_one_log AND is_from_one_dump AND line_count = record_count)
