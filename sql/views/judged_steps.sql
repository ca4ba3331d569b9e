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
WITH medians AS (
  SELECT
    capture_id,
    device_id,
    source,
    model_id,
    count(*) AS step_count,
    quantile_disc(duration_ns, 0.5) AS median_ns,
    mad(duration_ns) AS spread_ns,
    op_count > 0 AS has_ops
  FROM steps
  GROUP BY capture_id, device_id, source, model_id, has_ops
  QUALIFY has_ops = bool_or(has_ops) OVER (PARTITION BY capture_id, device_id, source, model_id)
),

series AS (
  SELECT medians.*, steps AS typical
  FROM medians
  JOIN steps
    ON steps.capture_id = medians.capture_id
    AND steps.device_id IS NOT DISTINCT FROM medians.device_id
    AND steps.source = medians.source
    AND steps.model_id IS NOT DISTINCT FROM medians.model_id
    AND steps.duration_ns = median_ns
    AND (steps.op_count > 0) = has_ops
  QUALIFY step = max(step) OVER (
    PARTITION BY steps.capture_id, steps.device_id, steps.source, steps.model_id
  )
),

numbered AS (
  SELECT *, row_number() OVER (ORDER BY capture_id, device_id, source, model_id) AS series_id
  FROM series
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
