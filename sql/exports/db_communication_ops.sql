-- COMMUNICATION_OP in msprof's database.
-- One row per execution of a collective.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   opName: Its name.
--   startNs: When it began.
--   endNs: When it ended.
--   connectionId: The call that launched it, or -1.
--   groupName: The communication group.
--   opId: Its number, by which its tasks refer to it.
--   relay: 1 if it borrowed another device's link.
--   retry: 1 if it was run again after a fault.
--   dataType: The type of the elements.
--   algType: The algorithm's phases.
--   count: Elements that this rank passed.
--   opType: The collective.
--   deviceId: The device.
--   rankSize: Ranks in the group.
SELECT
  capture_id,
  own.name AS opName,
  own.start_ns AS startNs,
  own.end_ns AS endNs,
  coalesce(call_id, -1) AS connectionId,
  group_name AS groupName,
  op_id AS opId,
  coalesce(is_relay::INTEGER, 0) AS relay,
  coalesce(is_retry::INTEGER, 0) AS retry,
  data_type AS dataType,
  algorithm AS algType,
  element_count AS count,
  own.op_type AS opType,
  own.device_id AS deviceId,
  rank_count AS rankSize
FROM collectives AS own
JOIN ops USING (capture_id, op_id)
