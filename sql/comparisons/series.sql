-- The steps that `pipeline compare` uses, warm-up left out.
-- One row per side and series of steps on a device.
--
-- Columns:
--   side: base or new.
--   model: What the series is known by across runs.
--   capture_id: The capture.
--   device_id: The device.
--   source: What marks the steps.
--   model_id: The model.
--   step_count: The steps.
--   compute_ns: The sum of their compute time.
--   idle_ns: The sum of their idle time.
WITH series AS (
  SELECT
    capture_id,
    device_id,
    source,
    model_id,
    count(*) AS step_count,
    sum(compute_ns) AS compute_ns,
    sum(idle_ns) AS idle_ns
  FROM steps
  WHERE NOT is_warmup
    AND coalesce(source = getvariable('step_source'), is_best OR model_id IS NOT NULL)
  GROUP BY ALL
)

SELECT side, coalesce(named.model, '(steps)') AS model, series.*
FROM series
JOIN comparison_sides USING (capture_id)
LEFT JOIN step_times AS named
  ON named.capture_id = series.capture_id
  AND named.source = series.source
  AND named.device_id IS NOT DISTINCT FROM series.device_id
  AND (named.model_id = series.model_id OR named.model = '(graphs)')
