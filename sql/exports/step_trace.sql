-- msprof's step_trace.csv.
-- One row per iteration.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   Device_id: The device.
--   Iteration ID: From 1 within the model.
--   FP Start(us): When the forward pass began.
--   BP End(us): When the backward pass ended.
--   Iteration End(us): When the iteration ended.
--   Iteration Time(us): How long it took.
--   FP to BP Time(us): From FP Start to BP End.
--   Iteration Refresh(us): From BP End to the end.
--   Data Aug Bound(us): From the latest end of any model's iteration to FP Start.
--   Model ID: The model, or 4294967295.
--   reduces: The start and the duration of each all-reduce; two columns each in the file.
WITH edges AS (
  SELECT
    *,
    lead(tag) OVER on_stream AS next_tag,
    lead(time_ns) OVER on_stream AS next_ns
  FROM step_marks
  WHERE tag BETWEEN 10000 AND 19999
  WINDOW on_stream AS (PARTITION BY capture_id, device_id, model_id, stream_id ORDER BY time_ns)
),

reduces AS (
  SELECT
    edges.*,
    owner.step,
    min(time_ns) OVER (
      PARTITION BY edges.capture_id, edges.device_id, edges.model_id, step, stream_id
    ) AS stream_first_ns
  FROM edges
  ASOF JOIN export_iterations AS owner
    ON owner.capture_id = edges.capture_id
    AND owner.device_id = edges.device_id
    AND owner.model_id = edges.model_id
    AND owner.start_ns <= edges.time_ns
  WHERE tag % 2 = 0 AND next_tag % 2 = 1 AND time_ns <= owner.end_ns
),

listed AS (
  SELECT
    capture_id,
    device_id,
    model_id,
    step,
    list([time_ns * 0.001, (next_ns - time_ns) * 0.001] ORDER BY stream_first_ns, time_ns) AS reduces
  FROM reduces
  GROUP BY capture_id, device_id, model_id, step
)

SELECT
  own.capture_id,
  own.device_id AS "Device_id",
  own.iteration_id AS "Iteration ID",
  own.forward_start_ns * 0.001 AS "FP Start(us)",
  own.backward_end_ns * 0.001 AS "BP End(us)",
  own.end_ns * 0.001 AS "Iteration End(us)",
  own.duration_ns * 0.001 AS "Iteration Time(us)",
  (own.backward_end_ns - own.forward_start_ns) * 0.001 AS "FP to BP Time(us)",
  (own.end_ns - own.backward_end_ns) * 0.001 AS "Iteration Refresh(us)",
  (own.forward_start_ns - previous.end_ns) * 0.001 AS "Data Aug Bound(us)",
  coalesce(own.model_id, 4294967295) AS "Model ID",
  listed.reduces
FROM export_iterations AS own
LEFT JOIN listed USING (capture_id, device_id, model_id, step)
ASOF LEFT JOIN export_iterations AS previous
  ON previous.capture_id = own.capture_id
  AND previous.device_id = own.device_id
  AND previous.end_ns < own.forward_start_ns
ORDER BY own.capture_id, own.end_ns, own.device_id
