-- COMMUNICATION_TASK_INFO in msprof's database.
-- One row per task or sub-task of a collective.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   name: The collective's name.
--   globalTaskId: Its row in TASK.
--   taskType: What it does, such as Memcpy.
--   planeId: The communication plane.
--   groupName: The communication group.
--   notifyId: The notification that it records or waits for, or -1.
--   rdmaType: What an RDMA task sends.
--   srcRank: This rank within the group, or 4294967295.
--   dstRank: The peer's rank, or 4294967295.
--   transportType: The engine.
--   size: Bytes moved.
--   dataType: The type of the elements.
--   linkType: The link.
--   opId: Its row in COMMUNICATION_OP.
--   isMaster: 1 if it is on the main stream.
--   bandwidth: Bytes per second.
SELECT
  capture_id,
  collectives.name,
  global_task_id AS globalTaskId,
  own.name AS taskType,
  coalesce(plane_id, 0) AS planeId,
  group_name AS groupName,
  coalesce((notify_id::HUGEINT + (1::HUGEINT << 63)) % (1::HUGEINT << 64) - (1::HUGEINT << 63), -1)
    ::BIGINT AS notifyId,
  rdma_type AS rdmaType,
  coalesce(local_rank, 4294967295) AS srcRank,
  coalesce(remote_rank, 4294967295) AS dstRank,
  transport_type AS transportType,
  coalesce(own.size_bytes, 0) AS size,
  own.data_type AS dataType,
  link_type AS linkType,
  op_id AS opId,
  is_master::INTEGER AS isMaster,
  coalesce(own.size_bytes * 1e9 / nullif(own.duration_ns, 0), 0) AS bandwidth
FROM export_numbered_communication_tasks AS own
JOIN collectives USING (capture_id, op_id)
