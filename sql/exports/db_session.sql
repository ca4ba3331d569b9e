-- SESSION_TIME_INFO in msprof's database.
-- One row per capture.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   startTimeNs: When profiling began; for a dump, which has no wall clock, its first op's start.
--   endTimeNs: When profiling ended; if that is not recorded, when the last op or call did.
WITH extents AS (
  SELECT capture_id, min(start_ns) AS first_ns, max(end_ns) AS last_ns
  FROM (
    SELECT capture_id, start_ns, end_ns FROM device_times
    UNION ALL
    SELECT capture_id, start_ns, end_ns FROM api_calls
  )
  GROUP BY ALL
)

SELECT
  capture_id,
  coalesce(CASE WHEN kind <> 'msprof' THEN first_ns END, start_ns) AS startTimeNs,
  coalesce(CASE WHEN kind = 'msprof' THEN end_ns END, last_ns, start_ns) AS endTimeNs
FROM captures
LEFT JOIN extents USING (capture_id)
