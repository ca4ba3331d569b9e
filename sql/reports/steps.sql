-- How long each step took, and its split into compute, communication and idle time.
-- One row per step.
-- If empty: There are no steps.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   capture_id: The capture.
--   rank: The capture's rank in its job.
--   device_id: The device.
--   source: What marks the step.
--   model_id: The model.
--   model: The model's name.
--   step: The step's number, from 1.
--   label: The source's own name for the step.
--   start_ns: When it began.
--   duration_ns: How long it took.
--   gap_ns: From the end of the previous step.
--   op_count: Ops that started in it.
--   op_time_ns: The sum of their durations.
--   compute_ns: Time in which a compute op ran.
--   communication_ns: Time in which a collective ran.
--   overlap_ns: Time in which both ran.
--   idle_ns: Time in which neither ran.
--   evidence: Why an inferred step is taken to be one.
SELECT
  workload,
  run,
  capture_id,
  rank,
  device_id,
  source,
  model_id,
  model,
  step,
  label,
  start_ns,
  duration_ns,
  gap_ns,
  op_count,
  op_time_ns,
  compute_ns,
  communication_ns,
  overlap_ns,
  idle_ns,
  evidence
FROM chosen_steps
ORDER BY workload, run, rank, capture_id, device_id, start_ns, model_id
