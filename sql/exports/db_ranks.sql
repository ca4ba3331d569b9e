-- RANK_DEVICE_MAP in msprof's database.
-- One row per device.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   rankId: The rank, or -1.
--   deviceId: The device.
SELECT capture_id, coalesce(rank, -1) AS rankId, id AS deviceId
FROM export_db_npus
JOIN captures USING (capture_id)
ORDER BY ALL
