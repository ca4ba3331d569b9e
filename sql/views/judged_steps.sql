-- The chosen steps, each beside the typical step of its series: its device, source and model.
-- One row per step.
--
-- Columns:
--   series_id: A number for the series.
--   typical: The row of steps that has the series' median duration, whatever --step says.
--   excess_ns: How much longer the step took than that one.
--   is_slow: Whether that is more than the series' own spread explains.
--   *: The columns of chosen_steps.
-- A profiler that stops just after a step leaves an empty one, which is typical of nothing.
WITH candidates AS (
  FROM steps
  QUALIFY op_count > 0
    OR max(op_count) OVER (PARTITION BY capture_id, device_id, source, model_id) = 0
),

medians AS (
  SELECT
    capture_id,
    device_id,
    source,
    model_id,
    candidates AS typical,
    count(*) OVER series AS step_count,
    mad(duration_ns) OVER series AS spread_ns
  FROM candidates
  WINDOW series AS (PARTITION BY capture_id, device_id, source, model_id)
  QUALIFY row_number() OVER (series ORDER BY duration_ns, step) = (step_count + 1) // 2
),

numbered AS (
  SELECT *, row_number() OVER (ORDER BY capture_id, device_id, source, model_id) AS series_id
  FROM medians
)

SELECT
  series_id,
  typical,
  duration_ns - typical.duration_ns AS excess_ns,
  -- Eight median deviations are over five standard ones. Few steps say little about the spread.
  step_count >= 3 AND excess_ns > greatest(
    least(8 * spread_ns, typical.duration_ns),
    typical.duration_ns * if(step_count < 10, 0.1, 0.05)
  ) AS is_slow,
  chosen.*
FROM chosen_steps AS chosen
JOIN numbered
  ON numbered.capture_id = chosen.capture_id
  AND numbered.device_id IS NOT DISTINCT FROM chosen.device_id
  AND numbered.source = chosen.source
  AND numbered.model_id IS NOT DISTINCT FROM chosen.model_id
