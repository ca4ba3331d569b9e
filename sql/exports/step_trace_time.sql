-- torch_npu's step_trace_time.csv.
-- One row per step, or per device if it has no steps.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   Device_id: The device.
--   Step: The step; empty if the row covers the whole capture.
--   Computing: Microseconds in which a compute op ran.
--   Communication(Not Overlapped): Microseconds in which only a collective ran.
--   Overlapped: Microseconds in which both ran.
--   Communication: Microseconds in which a collective ran.
--   Free: Microseconds in which neither ran.
--   Stage: The duration less Bubble.
--   Bubble: The sum of the durations of the receives.
--   Communication(Not Overlapped and Exclude Receive): That communication less Bubble.
--   Preparing: From the step's start to its first op; 0 for a whole capture, as in torch_npu.
WITH first_ops AS (
  SELECT capture_id, device_id, model_id, step, min(start_ns) AS first_ns
  FROM step_ops
  GROUP BY ALL
),

periods AS (
  SELECT
    steps.capture_id,
    steps.device_id,
    step_id,
    start_ns,
    end_ns,
    compute_ns,
    communication_ns,
    overlap_ns,
    coalesce(min(first_ns), end_ns) - start_ns AS preparing_ns
  FROM export_steps AS steps
  LEFT JOIN first_ops
    ON first_ops.capture_id = steps.capture_id
    AND first_ops.device_id IS NOT DISTINCT FROM steps.device_id
    AND first_ops.step = steps.step
    AND (steps.model_id IS NULL OR steps.model_id = first_ops.model_id)
  GROUP BY steps.capture_id, steps.device_id, step_id, start_ns, end_ns,
    compute_ns, communication_ns, overlap_ns
  UNION ALL
  SELECT capture_id, device_id, NULL, start_ns, end_ns, compute_ns, communication_ns, overlap_ns, 0
  FROM export_device_spans
  WHERE capture_id NOT IN (SELECT capture_id FROM export_steps)
),

bubbles AS (
  SELECT capture_id, device_id, periods.start_ns, sum(receives.duration_ns) AS bubble_ns
  FROM (FROM collectives WHERE starts_with(name, 'hcom_receive')) AS receives
  ASOF JOIN periods USING (capture_id, device_id, start_ns)
  WHERE receives.start_ns < periods.end_ns
  GROUP BY ALL
),

parts AS (
  SELECT
    periods.*,
    communication_ns - overlap_ns AS exposed_ns,
    coalesce(bubble_ns, 0)::BIGINT AS receiving_ns
  FROM periods
  LEFT JOIN bubbles USING (capture_id, device_id, start_ns)
)

SELECT
  capture_id,
  device_id AS "Device_id",
  coalesce(step_id::VARCHAR, '') AS "Step",
  compute_ns * 0.001 AS "Computing",
  exposed_ns * 0.001 AS "Communication(Not Overlapped)",
  overlap_ns * 0.001 AS "Overlapped",
  communication_ns * 0.001 AS "Communication",
  (end_ns - start_ns - compute_ns - exposed_ns) * 0.001 AS "Free",
  (end_ns - start_ns - receiving_ns) * 0.001 AS "Stage",
  receiving_ns * 0.001 AS "Bubble",
  greatest(exposed_ns - receiving_ns, 0) * 0.001
    AS "Communication(Not Overlapped and Exclude Receive)",
  preparing_ns * 0.001 AS "Preparing"
FROM parts
ORDER BY capture_id, device_id, start_ns
