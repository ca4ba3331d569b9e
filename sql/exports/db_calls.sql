-- CANN_API in msprof's database.
-- One row per host call.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   startNs: When it began.
--   endNs: When it ended.
--   type: Its level.
--   globalTid: The process in the high 32 bits, and the thread in the low ones.
--   connectionId: The call's number, by which tasks refer to it.
--   name: The function.
SELECT
  capture_id,
  api_calls.start_ns AS startNs,
  api_calls.end_ns AS endNs,
  api_calls.level AS type,
  (coalesce(process_id, 0) & 2147483647) << 32 | (thread_id & 4294967295) AS globalTid,
  call_id AS connectionId,
  api_calls.name
FROM api_calls
JOIN captures USING (capture_id)
