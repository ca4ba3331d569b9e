-- What was lost or left unread, and what to do about it.
-- One row per capture and kind of finding, the worst first.
-- If empty: Nothing was lost, and every file was read.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   capture: The capture's name; NULL for a finding about the whole run.
--   rank: The capture's rank in its job.
--   severity: error, warning (data is lost or doubtful) or info (as in healthy captures).
--   code: The finding's stable name.
--   count: How many records, files or ids it concerns.
--   message: What was found, and where.
--   advice: What to do about it.
WITH of_captures AS (
  SELECT workload, run, name AS capture, rank, severity, code, count, message, advice
  FROM diagnostics
  JOIN captures USING (capture_id)
),

of_runs AS (
  SELECT
    workload,
    run,
    'warning' AS severity,
    'missing_ranks' AS code,
    count(*) AS count,
    'The run has no capture of the ranks: ' || string_agg(rank, ', ' ORDER BY rank) AS message,
    'Ingest their captures with the same --run, unless they were not profiled.' AS advice
  FROM missing_ranks
  GROUP BY workload, run
  UNION ALL
  SELECT
    workload,
    run,
    'warning',
    'colliding_strings',
    count(*),
    'Captures of the run give different texts for one hash id, such as: ' || min(texts),
    'Rename one of them.'
  FROM colliding_strings
  GROUP BY workload, run
)

FROM (FROM of_captures UNION ALL BY NAME FROM of_runs)
ORDER BY workload, run, list_position(['error', 'warning', 'info'], severity), rank, capture, code
