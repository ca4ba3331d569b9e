-- MSTX_EVENTS in msprof's database.
-- One row per mark or range.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   startNs: When it began on the host.
--   endNs: When it ended.
--   eventType: marker, push/pop, start/end or marker_ex.
--   rangeId: 4294967295, as in msprof.
--   category: The category of an aclprof stamp, or 4294967295.
--   message: The user's text.
--   globalTid: The process in the high 32 bits, and the thread in the low ones.
--   endGlobalTid: The same.
--   domainId: The mstx domain, or invalid for a stamp that could have one and has none.
--   connectionId: That of its rows in TASK, or 4294967295 if it has no device time.
SELECT
  capture_id,
  start_ns AS startNs,
  end_ns AS endNs,
  kind AS eventType,
  4294967295 AS rangeId,
  coalesce(category, 4294967295) AS category,
  message,
  (coalesce(process_id, 0) & 2147483647) << 32 | (thread_id & 4294967295) AS globalTid,
  globalTid AS endGlobalTid,
  coalesce(domain, if(mark_id IS NULL, '', 'invalid')) AS domainId,
  if(device_start_ns IS NULL, 4294967295, 4000000000 + stamp_id) AS connectionId
FROM stamps
WHERE replay = 1
