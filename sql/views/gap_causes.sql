-- Each gap on a device, with its cause and the call or op that was responsible.
-- One row per gap.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device.
--   gap_id: The gap's number on its device.
--   start_ns: When the device fell idle.
--   end_ns: When the next op began.
--   cause: slow host call, synchronising call, late launch, wait on another stream, other device
--     task, dispatch (launched in time, and not started) or unknown (no launch was recorded).
--   responsible: The call, for the first two causes; the task, for other device task; else the
--     op that had to wait.
--   thread_id: The thread of the responsible call, which need not be the one that launches.
-- The ops of a replayed graph were launched by the task that set the graph off.
WITH replays AS (
  SELECT capture_id, device_id, start_ns, launch_ns
  FROM tasks
  WHERE host_type = 'MODEL_EXECUTE'
),

launched_gaps AS MATERIALIZED (
  SELECT *, end_ns - launch_ns AS latency_ns
  FROM gaps
  WHERE launch_ns IS NOT NULL OR operator_id IS NULL
  UNION ALL
  SELECT gap.*, gap.end_ns - replays.launch_ns
  FROM (FROM gaps WHERE launch_ns IS NULL AND operator_id IS NOT NULL) AS gap
  ASOF LEFT JOIN replays
    ON replays.capture_id = gap.capture_id
    AND replays.device_id = gap.device_id
    AND gap.end_ns >= replays.start_ns
),

-- Even less their skew, the clocks can be tens of µs apart. The quickest launches measure that.
clocks AS (
  SELECT
    capture_id,
    device_id,
    coalesce(any_value(clock_skew_ns), 0) AS skew_ns,
    least(coalesce(quantile_disc(latency_ns, 0.01), skew_ns), skew_ns + 50000) AS offset_ns
  FROM launched_gaps
  JOIN devices USING (capture_id, device_id)
  GROUP BY capture_id, device_id
),

judged_gaps AS NOT MATERIALIZED (
  SELECT
    launched_gaps.*,
    operator_id IS NULL OR latency_ns - offset_ns <= greatest(duration_ns // 2, 30000) AS is_late
  FROM launched_gaps
  LEFT JOIN clocks USING (capture_id, device_id)
),

suspects AS (
  SELECT
    capture_id,
    device_id,
    CASE
      WHEN name LIKE '%Synchronize%'
        OR regexp_full_match(name, '(acl)?rt(Memcpy|Memset)(2d|Batch)?|aclmdlExecute(V2)?')
        THEN 'synchronising call'
      ELSE 'slow host call'
    END AS cause,
    name,
    thread_id,
    start_ns + offset_ns AS start_ns,
    end_ns + offset_ns AS end_ns,
    self_ns
  FROM api_calls
  JOIN clocks USING (capture_id)
  WHERE self_ns >= 25000
  UNION ALL BY NAME
  SELECT
    capture_id,
    device_id,
    if(task_type LIKE '%WAIT%', 'wait on another stream', 'other device task') AS cause,
    if(task_type LIKE '%WAIT%', NULL, task_type) AS name,
    stream_id,
    start_ns,
    end_ns,
    duration_ns AS self_ns
  FROM tasks
  WHERE op_id IS NULL AND duration_ns >= 10000
),

-- A suspect must end with the gap, give or take, so a thread that blocks for ever is never blamed.
pairs AS (
  SELECT
    suspect,
    gap.*,
    least(suspect.end_ns, gap.end_ns) - greatest(suspect.start_ns, gap.start_ns) AS overlap_ns
  FROM (SELECT *, unnest([end_ns, end_ns - 50000]) AS probe_ns FROM suspects) AS suspect
  ASOF JOIN (FROM judged_gaps WHERE duration_ns >= 20000) AS gap
    ON suspect.capture_id = gap.capture_id
    AND suspect.device_id = gap.device_id
    AND suspect.probe_ns > gap.start_ns
  WHERE suspect.end_ns <= gap.end_ns + 50000
),

-- A synchronising call ends early in its gap. It costs the host the lead that it had built up.
culprits AS (
  SELECT
    capture_id,
    device_id,
    gap_id,
    arg_max(suspect, (suspect.stream_id IS NOT NULL, overlap_ns, suspect.self_ns, suspect.name))
      AS culprit
  FROM pairs
  WHERE suspect.self_ns * 2 >= duration_ns
    AND (overlap_ns * 2 >= duration_ns OR suspect.cause = 'synchronising call')
    AND if(suspect.stream_id IS NULL, is_late IS NOT FALSE, suspect.stream_id = pairs.stream_id)
  GROUP BY ALL
)

SELECT
  capture_id,
  device_id,
  gap_id,
  start_ns,
  end_ns,
  CASE
    WHEN culprit.cause IS NOT NULL THEN culprit.cause
    WHEN is_late THEN 'late launch'
    WHEN NOT is_late THEN 'dispatch'
    ELSE 'unknown'
  END AS cause,
  coalesce(culprit.name, operators.name) AS responsible,
  culprit.thread_id
FROM judged_gaps
LEFT JOIN culprits USING (capture_id, device_id, gap_id)
LEFT JOIN operators USING (capture_id, operator_id)
