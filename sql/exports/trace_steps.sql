-- Steps as slices of a trace.
-- One row per step.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device; 0 if the input names none.
--   track: The model.
--   name: Its number, as --step takes it.
--   category: step.
--   start_ns: When it began.
--   duration_ns: How long it took.
--   source: What marks it.
--   label: The source's own name for it.
--   model: The model's name.
--   op_count: Ops that started in it.
--   compute_ns: Time in which a compute op ran.
--   communication_ns: Time in which a collective ran.
--   idle_ns: Time in which neither ran.
SELECT
  capture_id,
  coalesce(device_id, 0) AS device_id,
  model_id AS track,
  'Step ' || step AS name,
  'step' AS category,
  start_ns,
  duration_ns,
  source,
  label,
  model,
  op_count,
  compute_ns,
  communication_ns,
  idle_ns
FROM chosen_steps
