-- The stamps that were open on an op's thread when the host launched it.
-- One row per op that was launched under a range. For a replayed op, the replay's launch counts.
--
-- Columns:
--   capture_id: The capture.
--   op_id: The execution; joins to ops.
--   stamp_id: The innermost range; joins to stamps, whose parent_id leads to those around it.
--   message: That range's message.
--   path: The messages of the ranges around it and its own, joined by ' > '.
-- Take the last range to open before the launch. If that had closed, any range that was still
-- open is around it, so climb its parents. This avoids a join on intervals, which is quadratic.
WITH RECURSIVE ranges AS (
  SELECT capture_id, stamp_id, parent_id, thread_id, depth, start_ns, end_ns, message, path
  FROM stamps
  WHERE replay = 1 AND kind IN ('push/pop', 'start/end')
),

-- Of ranges that open together, the deepest counts as the last.
openings AS (
  SELECT ranges.*
  FROM ranges
  ANTI JOIN ranges AS child
    ON child.capture_id = ranges.capture_id
    AND child.parent_id = ranges.stamp_id
    AND child.start_ns = ranges.start_ns
),

-- The launch of an ACL graph does not say which graph it runs.
replayed AS (
  SELECT
    capture_id,
    device_id,
    op_id,
    start_ns,
    if((capture_id, model_id) IN (SELECT (capture_id, model_id) FROM graph_launches), model_id, -1)
      AS graph
  FROM ops
  WHERE launch_ns IS NULL AND model_id IS NOT NULL
),

launches AS (
  SELECT capture_id, op_id, launch_ns, launch_thread_id
  FROM ops
  WHERE launch_ns IS NOT NULL
  UNION ALL
  SELECT capture_id, op_id, launch_ns, launch_thread_id
  FROM replayed
  ASOF JOIN (SELECT *, coalesce(model_id, -1) AS graph FROM graph_launches)
    USING (capture_id, device_id, graph, start_ns)
),

candidates AS (
  SELECT launches.capture_id, op_id, launch_ns, stamp_id, parent_id, end_ns, message, path
  FROM launches
  ASOF JOIN openings
    ON launches.capture_id = openings.capture_id
    AND launch_thread_id = thread_id
    AND launch_ns >= openings.start_ns
  UNION ALL
  SELECT
    closed.capture_id, op_id, launch_ns,
    parent.stamp_id, parent.parent_id, parent.end_ns, parent.message, parent.path
  FROM candidates AS closed
  JOIN ranges AS parent
    ON parent.capture_id = closed.capture_id
    AND parent.stamp_id = closed.parent_id
  WHERE closed.end_ns < launch_ns
)

SELECT capture_id, op_id, stamp_id, message, path
FROM candidates
WHERE launch_ns <= end_ns
