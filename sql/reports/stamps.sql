-- The nesting of msproftx and mstx stamps, with the host and device time of each.
-- One row per path of messages, each below the range that holds it, in the order of first use.
-- If empty: No stamps were recorded.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   path: The messages of the ranges around it and its own.
--   message: Its own message.
--   depth: The number of ranges around it.
--   kind: marker, push/pop, start/end or marker_ex.
--   domain: The mstx domain.
--   count: Stamps with this path.
--   total_ns: The sum of their durations on the host.
--   self_ns: The same less the time in nested ranges.
--   device_ns: The sum of their intervals on the device, if they were given a stream.
--   op_count: Ops in those intervals, or else launched under the ranges.
--   op_time_ns: The sum of those ops' durations.
WITH RECURSIVE chosen AS (
  SELECT *
  FROM stamps
  WHERE getvariable('first_step') IS NULL AND getvariable('model') IS NULL
  UNION ALL
  -- The host opens a range a little before the device starts its step, so go by its middle.
  SELECT stamps.*
  FROM stamps
  ASOF JOIN chosen_periods
    ON stamps.capture_id = chosen_periods.capture_id
    AND coalesce(device_start_ns, stamps.start_ns + duration_ns // 2) >= chosen_periods.start_ns
  WHERE (getvariable('first_step') IS NOT NULL OR getvariable('model') IS NOT NULL)
    AND coalesce(device_start_ns, stamps.start_ns + duration_ns // 2) < chosen_periods.end_ns
),

totals AS (
  SELECT
    workload,
    run,
    chosen.path,
    message,
    depth,
    chosen.kind,
    domain,
    count(*) FILTER (replay = 1) AS count,
    (sum(duration_ns) FILTER (replay = 1))::BIGINT AS total_ns,
    (sum(chosen.self_ns) FILTER (replay = 1))::BIGINT AS self_ns,
    sum(device_end_ns - device_start_ns)::BIGINT AS device_ns,
    sum(chosen.op_count)::BIGINT AS op_count,
    sum(chosen.op_time_ns)::BIGINT AS op_time_ns,
    min(chosen.start_ns) AS first_ns
  FROM chosen
  JOIN captures USING (capture_id)
  WHERE coalesce(device_id = getvariable('device'), true)
  GROUP BY workload, run, chosen.path, message, depth, chosen.kind, domain
),

nodes AS MATERIALIZED (
  SELECT
    workload,
    run,
    path,
    depth,
    left(path, -length(' > ' || min(message))) AS parent_path,
    row_number() OVER (ORDER BY min(first_ns), path) AS turn
  FROM totals
  GROUP BY workload, run, path, depth
),

-- Sorting by the turns of a path's ancestors and its own gives the tree, with siblings by time.
places AS (
  SELECT workload, run, path, depth, [turn] AS turns
  FROM nodes
  ANTI JOIN (SELECT workload, run, path AS parent_path, depth + 1 AS depth FROM nodes)
    USING (workload, run, parent_path, depth)
  UNION ALL
  SELECT workload, run, nodes.path, nodes.depth, list_append(turns, turn)
  FROM nodes
  JOIN places USING (workload, run)
  WHERE parent_path = places.path AND nodes.depth = places.depth + 1
)

SELECT totals.* EXCLUDE (first_ns)
FROM totals
LEFT JOIN places USING (workload, run, path, depth)
ORDER BY workload, run, turns, kind, domain
