-- Hash ids to which a log gives one text, and another capture of its run a different one.
-- One row per run and hash id.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   hash_id: The id that the texts share.
--   texts: The texts, joined by ' and '.
WITH in_runs_with_logs AS (
  SELECT capture_id, workload, run, kind
  FROM captures
  QUALIFY bool_or(kind = 'log') OVER (PARTITION BY workload, run)
)

SELECT workload, run, hash_id, string_agg(DISTINCT text, ' and ' ORDER BY text) AS texts
FROM strings
JOIN in_runs_with_logs USING (capture_id)
GROUP BY workload, run, hash_id
HAVING min(text) != max(text) AND bool_or(kind = 'log')
