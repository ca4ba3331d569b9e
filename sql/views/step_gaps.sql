-- The gaps that reach into each step, for the steps of every source.
-- One row per step and gap.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device.
--   source: What marks the step.
--   model_id: The step's model.
--   step: The step.
--   gap_id: The gap; joins to gaps and gap_causes within the device.
--   step_start_ns: When the step began. The gap may have begun earlier.
--   step_end_ns: When it ended. The gap may have lasted longer.
-- Gaps are numbered in time order, so a step's first and last give all between. A join on
-- intervals would be quadratic.
WITH marks AS MATERIALIZED (
  SELECT capture_id, coalesce(device_id, -1) AS device, gap_id, start_ns, end_ns
  FROM gaps
)

SELECT
  steps.capture_id,
  device_id,
  source,
  model_id,
  step,
  unnest(range(first_gap.gap_id, last_gap.gap_id + 1)) AS gap_id,
  steps.start_ns AS step_start_ns,
  steps.end_ns AS step_end_ns
FROM steps
ASOF JOIN marks AS first_gap
  ON first_gap.capture_id = steps.capture_id
  AND first_gap.device = coalesce(device_id, -1)
  AND steps.start_ns < first_gap.end_ns
ASOF JOIN marks AS last_gap
  ON last_gap.capture_id = steps.capture_id
  AND last_gap.device = coalesce(device_id, -1)
  AND steps.end_ns > last_gap.start_ns
