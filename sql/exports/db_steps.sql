-- STEP_TIME, by which msprof-analyze's --step_id selects; empty if several models count steps.
-- One row per step, over all devices.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   id: The step; for a framework's step, the number that it gave.
--   startNs: When it began.
--   endNs: When it ended.
SELECT capture_id, step_id AS id, min(start_ns) AS startNs, max(end_ns) AS endNs
FROM export_steps
WHERE capture_id NOT IN (
  SELECT capture_id FROM export_steps GROUP BY capture_id HAVING count(DISTINCT model_id) > 1
)
GROUP BY ALL
ORDER BY ALL
