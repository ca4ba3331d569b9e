-- The window of --model-id and --iteration-id, which opens when the previous iteration ends.
-- One row per device that ran the iteration.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device.
--   model_id: The model; NULL for steps that belong to none.
--   model: Its name.
--   iteration_id: The iteration.
--   start_ns: The latest end of any model's iteration before this one began, or 0.
--   own_start_ns: The iteration's start.
--   end_ns: The iteration's end.
SELECT
  capture_id,
  device_id,
  model_id,
  model,
  iteration_id,
  coalesce((
    SELECT max(earlier.end_ns)
    FROM export_iterations AS earlier
    WHERE earlier.capture_id = chosen.capture_id
      AND earlier.device_id IS NOT DISTINCT FROM chosen.device_id
      AND earlier.end_ns <= chosen.start_ns
      AND earlier.start_ns < chosen.start_ns
  ), 0) AS start_ns,
  chosen.start_ns AS own_start_ns,
  end_ns
FROM export_iterations AS chosen
WHERE coalesce(model_id, 4294967295) = getvariable('model_id')
  AND iteration_id = getvariable('iteration_id')
QUALIFY row_number() OVER (PARTITION BY capture_id, device_id ORDER BY source) = 1
