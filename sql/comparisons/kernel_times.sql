-- What each operator took without its first launch, which often warms caches.
-- One row per device, model and operator.
--
-- Columns:
--   capture_id: The capture.
--   operator_id: The operator.
--   op_count: All its launches.
--   steady_count: Its launches after the first, or the first if that is the only one.
--   steady_ns: The sum of their durations.
--   usual_ns: The time of all its launches, had the first been like the others.
SELECT
  capture_id,
  operator_id,
  op_count,
  greatest(op_count - 1, 1) AS steady_count,
  op_time_ns - if(op_count > 1, first_duration_ns, 0) AS steady_ns,
  round(steady_ns / steady_count * op_count)::BIGINT AS usual_ns
FROM operator_times
