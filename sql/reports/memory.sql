-- Which ops take device memory, and how much is copied.
-- One row per device and op, or direction of copy. --step does not narrow a graph's plan.
-- If empty: No memory was recorded. Profile a graph with --task-memory=on.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   rank: The capture's rank in its job.
--   device_id: The device; NULL for a plan, which belongs to a graph.
--   kind: allocated (as the op ran), planned (by a static graph) or copied.
--   name: The op, or the direction of the copies.
--   count: Blocks or copies.
--   total_bytes: The sum of their sizes.
--   max_bytes: The largest of them.
--   peak_bytes: The most that all ops held after one of these allocations, or the graph's total.
--   total_ns: The time that the copies took.
--   gb_per_s: Their bytes per time, in 10^9 bytes a second.
WITH timed AS (
  SELECT
    capture_id,
    device_id,
    'allocated' AS kind,
    name,
    size_bytes,
    allocated_bytes AS peak_bytes,
    time_ns AS start_ns
  FROM memory_events
  WHERE size_bytes > 0
  UNION ALL BY NAME
  SELECT
    capture_id,
    device_id,
    'copied' AS kind,
    direction AS name,
    size_bytes,
    start_ns,
    duration_ns
  FROM memory_copies
),

chosen_timed AS (
  SELECT *
  FROM timed
  WHERE getvariable('first_step') IS NULL AND getvariable('model') IS NULL
  UNION ALL
  SELECT timed.*
  FROM timed
  ASOF JOIN chosen_periods USING (capture_id, start_ns)
  WHERE (getvariable('first_step') IS NOT NULL OR getvariable('model') IS NOT NULL)
    AND timed.start_ns < chosen_periods.end_ns
),

chosen_graphs AS (
  SELECT capture_id, graph_id
  FROM models
  WHERE (getvariable('device') IS NULL OR device_id = getvariable('device'))
    AND (
      getvariable('model') IS NULL
      OR getvariable('model')::VARCHAR IN (model_id::VARCHAR, name)
    )
),

blocks AS (
  SELECT *
  FROM chosen_timed
  WHERE getvariable('device') IS NULL OR device_id = getvariable('device')
  UNION ALL BY NAME
  SELECT capture_id, 'planned' AS kind, name, size_bytes, graph_bytes AS peak_bytes
  FROM static_memory
  WHERE name IS NOT NULL
    AND (
      getvariable('device') IS NULL AND getvariable('model') IS NULL
      OR (capture_id, graph_id) IN (SELECT (capture_id, graph_id) FROM chosen_graphs)
    )
)

SELECT
  workload,
  run,
  rank,
  device_id,
  blocks.kind,
  blocks.name,
  count(*) AS count,
  sum(size_bytes)::BIGINT AS total_bytes,
  max(size_bytes) AS max_bytes,
  max(peak_bytes) AS peak_bytes,
  sum(duration_ns)::BIGINT AS total_ns,
  total_bytes / nullif(sum(duration_ns) FILTER (size_bytes IS NOT NULL), 0) AS gb_per_s
FROM blocks
JOIN captures USING (capture_id)
GROUP BY workload, run, rank, capture_id, device_id, blocks.kind, blocks.name
ORDER BY workload, run, rank, blocks.kind, total_bytes DESC, device_id, blocks.name, capture_id
