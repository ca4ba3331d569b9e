-- Which rank holds the others up, who waits for it, and which ranks are missing.
-- One row per device of each process, the straggler first, and one per missing rank.
-- If empty: No device was profiled.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   rank: The rank in its job.
--   capture_id: The capture.
--   process_id: The profiled process.
--   device_id: The device.
--   finding: straggler, waits, no ops, incomplete or missing; NULL if there is nothing to remark.
--   steps: Its steps. With none, the times below are for its whole span.
--   p50_ns: The median step.
--   max_ns: The longest step.
--   compute_ns: Compute time in the mean step.
--   exposed_ns: Communication time in the mean step that no compute hid.
--   idle_ns: Idle time in the mean step.
--   wait_ns: Per step, how much longer its collectives took than on the rank that came last.
--   delay_ns: Per step, how long the others waited in the collectives to which it came last. With
--     none to match, its time outside communication less that of the median rank.
--   last_share: The fraction of its collectives to which it came last.
WITH periods AS (
  SELECT capture_id, device_id, step, duration_ns, compute_ns, communication_ns, idle_ns
  FROM chosen_steps
  UNION ALL
  SELECT capture_id, device_id, NULL, duration_ns, compute_ns, communication_ns, idle_ns
  FROM device_times
  ANTI JOIN chosen_steps
    ON chosen_steps.capture_id = device_times.capture_id
    AND chosen_steps.device_id IS NOT DISTINCT FROM device_times.device_id
  WHERE getvariable('first_step') IS NULL
    AND getvariable('model') IS NULL
    AND coalesce(device_id = getvariable('device'), true)
),

timings AS (
  SELECT
    capture_id,
    device_id,
    count(step) AS steps,
    quantile_disc(duration_ns, 0.5) AS p50_ns,
    max(duration_ns) AS max_ns,
    avg(duration_ns) AS mean_ns,
    avg(compute_ns)::BIGINT AS mean_compute_ns,
    avg(duration_ns - compute_ns - idle_ns)::BIGINT AS exposed_ns,
    avg(idle_ns)::BIGINT AS mean_idle_ns,
    avg(duration_ns - communication_ns)::BIGINT AS alone_ns
  FROM periods
  GROUP BY ALL
),

-- A collective ends on all ranks together, so it is shortest on the rank that came last.
-- Hosts' clocks differ, and no two ranks' timestamps are ever compared.
arrivals AS (
  SELECT
    capture_id,
    device_id,
    collectives.start_ns,
    duration_ns - min(duration_ns) OVER peers AS waited_ns,
    (sum(duration_ns) OVER peers - duration_ns) / (count(*) OVER peers - 1) - duration_ns AS lead_ns
  FROM collectives
  JOIN captures USING (capture_id)
  -- A send and its receive are not one collective with one place in the group.
  WHERE NOT coalesce(regexp_matches(op_type, 'send|rec(ei)?v', 'i'), false)
  WINDOW peers AS (PARTITION BY workload, run, group_name, op_type, sequence, execution)
  QUALIFY min(rank) OVER peers < max(rank) OVER peers
    OR (rank IS NULL AND min(device_id) OVER peers < max(device_id) OVER peers)
),

waits AS (
  SELECT
    capture_id,
    device_id,
    sum(waited_ns) AS waited_ns,
    sum(if(arrivals.waited_ns = 0, lead_ns, 0)) AS delayed_ns,
    avg((arrivals.waited_ns = 0)::INTEGER) AS last_share
  FROM arrivals
  ASOF LEFT JOIN chosen_periods USING (capture_id, start_ns)
  WHERE arrivals.start_ns < chosen_periods.end_ns
    OR capture_id IN (SELECT capture_id FROM timings WHERE steps = 0)
  GROUP BY capture_id, device_id
),

members AS (
  SELECT
    workload,
    run,
    rank,
    process_id,
    captures.op_count,
    is_complete,
    capture_id,
    timings.* EXCLUDE (capture_id),
    last_share,
    (waited_ns / greatest(steps, 1))::BIGINT AS wait_ns,
    CASE
      WHEN count(waited_ns) OVER job > 0 THEN (delayed_ns / greatest(steps, 1))::BIGINT
      -- A whole span cannot be compared with a step.
      WHEN count(alone_ns) OVER alike > 1 THEN alone_ns - quantile_disc(alone_ns, 0.5) OVER alike
    END AS delay_ns,
    (delay_ns - coalesce(wait_ns, 0)) / nullif(mean_ns, 0) AS net_share
  FROM captures
  LEFT JOIN timings USING (capture_id)
  LEFT JOIN waits USING (capture_id, device_id)
  WHERE steps IS NOT NULL
    OR (kind != 'log' AND captures.op_count = 0 AND getvariable('device') IS NULL)
  -- Captures without a rank need have nothing to do with each other.
  WINDOW
    job AS (PARTITION BY workload, run),
    alike AS (PARTITION BY workload, run, steps = 0, if(rank IS NULL, capture_id, NULL))
),

findings AS (
  SELECT
    *,
    CASE
      WHEN net_share > 0.03 THEN 'straggler'
      WHEN NOT is_complete THEN 'incomplete'
      WHEN op_count = 0 THEN 'no ops'
      WHEN net_share < -0.03 AND wait_ns > 0 THEN 'waits'
    END AS finding
  FROM members
  UNION ALL BY NAME
  SELECT *, 'missing' AS finding
  FROM missing_ranks
)

SELECT
  workload,
  run,
  rank,
  capture_id,
  process_id,
  device_id,
  finding,
  steps,
  p50_ns,
  max_ns,
  mean_compute_ns AS compute_ns,
  exposed_ns,
  mean_idle_ns AS idle_ns,
  wait_ns,
  delay_ns,
  last_share
FROM findings
ORDER BY
  workload,
  run,
  if(finding = 'straggler', net_share, NULL) DESC NULLS LAST,
  rank,
  device_id,
  process_id,
  capture_id
