-- The stretches of time to which --model and --step narrow the reports on the host.
-- One row per stretch: from the first chosen step to the last, or with --model each of its steps.
--
-- Columns:
--   capture_id: The capture.
--   start_ns: Where the stretch begins.
--   end_ns: Where it ends.
WITH spans AS (
  SELECT capture_id, min(start_ns) AS start_ns, max(end_ns) AS end_ns
  FROM chosen_steps
  GROUP BY capture_id, device_id, model_id, if(getvariable('model') IS NULL, NULL, step)
),

marked AS (
  SELECT
    capture_id,
    start_ns,
    end_ns,
    coalesce(start_ns > max(end_ns) OVER earlier, true) AS is_apart
  FROM spans
  WINDOW earlier AS (
    PARTITION BY capture_id
    ORDER BY start_ns, end_ns
    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
  )
),

numbered AS (
  SELECT
    *,
    count_if(is_apart) OVER (PARTITION BY capture_id ORDER BY start_ns, end_ns) AS period
  FROM marked
)

SELECT capture_id, min(start_ns) AS start_ns, max(end_ns) AS end_ns
FROM numbered
GROUP BY capture_id, period
