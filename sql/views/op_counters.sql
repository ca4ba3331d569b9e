-- Hardware counters with the op that they belong to.
-- One row per execution and kind of core that ran it, so a MIX op has two.
--
-- Columns:
--   device_id: The device.
--   model_id: The model; NULL outside any model.
--   name: The op's name.
--   op_type: Its type; NULL at level 0.
--   task_type: What ran it.
--   input_shapes: Dimensions joined by commas, tensors by semicolons.
--   input_dtypes: The inputs' data types, joined by semicolons.
--   start_ns: When it began.
--   duration_ns: How long it took.
--   *: The columns of counters.
SELECT
  device_id,
  model_id,
  name,
  op_type,
  task_type,
  input_shapes,
  input_dtypes,
  start_ns,
  duration_ns,
  counters.*
FROM counters
JOIN ops USING (capture_id, op_id)
