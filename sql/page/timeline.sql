-- The ops and gaps of one device between two times, which the page sets as variables.
-- One row per op or gap; beyond 3,000 of them, per lane and 1/1,500 of the time.
--
-- Columns:
--   lane: The stream, or idle. The least busy of many streams share a lane.
--   offset_ns: When it began, counted from the first of the two times.
--   duration_ns: How long it lasted, cut off at the second.
--   count: The ops or gaps in it.
--   kind: The op type of the longest of them, or communication, or idle.
--   name: That op's name, or the gap's cause.
WITH events AS (
  SELECT
    stream_id,
    if(is_communication, 'communication', coalesce(op_type, name, 'unnamed')) AS kind,
    coalesce(name, 'unnamed') AS name,
    false AS is_gap,
    start_ns,
    end_ns
  FROM ops
  WHERE capture_id = getvariable('page_capture')
    AND device_id IS NOT DISTINCT FROM getvariable('page_device')
    AND (getvariable('page_model') IS NULL OR model_id = getvariable('page_model'))
    AND start_ns < getvariable('page_end_ns')
    AND end_ns > getvariable('page_start_ns')
  UNION ALL
  SELECT NULL, 'idle', concat_ws(': ', cause, responsible), true, start_ns, end_ns
  FROM gap_causes
  WHERE capture_id = getvariable('page_capture')
    AND device_id IS NOT DISTINCT FROM getvariable('page_device')
    AND start_ns < getvariable('page_end_ns')
    AND end_ns > getvariable('page_start_ns')
),

busiest AS (
  SELECT stream_id, 'stream ' || stream_id AS lane
  FROM events
  WHERE stream_id IS NOT NULL
  GROUP BY stream_id
  ORDER BY sum(end_ns - start_ns) DESC, stream_id
  LIMIT 6
),

placed AS (
  SELECT
    CASE
      WHEN is_gap THEN 'idle'
      WHEN stream_id IS NULL THEN 'ops'
      ELSE coalesce(busiest.lane, 'other streams')
    END AS lane,
    kind,
    name,
    getvariable('page_start_ns')::BIGINT AS origin_ns,
    getvariable('page_end_ns')::BIGINT - origin_ns AS span_ns,
    greatest(start_ns - origin_ns, 0) AS from_ns,
    least(end_ns - origin_ns, span_ns) AS to_ns,
    if((SELECT count(*) FROM events) > 3000, from_ns // (span_ns // 1500 + 1), from_ns) AS slot
  FROM events
  LEFT JOIN busiest USING (stream_id)
)

SELECT
  lane,
  min(from_ns) AS offset_ns,
  least(max(to_ns) - min(from_ns), sum(to_ns - from_ns))::BIGINT AS duration_ns,
  count(*) AS count,
  arg_max(kind, to_ns - from_ns) AS kind,
  arg_max(name, to_ns - from_ns) AS name
FROM placed
GROUP BY lane, slot
ORDER BY offset_ns, lane
