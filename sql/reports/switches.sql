-- What was being recorded, when and on which devices.
-- One row per period of recording and device.
-- If empty: Nothing says what was recorded. Ingest a PROF_* folder, or a CANN log at INFO level.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   capture: The capture's name.
--   process_id: The profiled process.
--   device_id: The device.
--   started: When recording began: in UTC if it ends in Z, else by the clock of the log's host.
--   duration_ns: How long it went on.
--   ended_by: stop, finalize or unsubscribe; NULL if none was seen.
--   level: The profiling level.
--   switches_on: The switches that were on. The table switches has the others, with their options.
SELECT
  workload,
  run,
  captures.name AS capture,
  switches.process_id,
  device_id,
  coalesce(local_start, make_timestamp_ns(switches.start_ns) || 'Z') AS started,
  duration_ns,
  ended_by,
  switches.level,
  string_agg(switches.name, ' ' ORDER BY bit) FILTER (is_on) AS switches_on
FROM switches
JOIN captures USING (capture_id)
WHERE coalesce(device_id = getvariable('device'), true)
GROUP BY
  workload, run, capture_id, capture, period, switches.process_id, device_id, started,
  duration_ns, ended_by, switches.level
ORDER BY workload, run, capture, capture_id, period, device_id
