-- The Device_id of tables about the host, which msprof's Python writer repeats for each device.
-- One row per copy of such a table.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device; NULL where the table is written once.
--   label: What the column Device_id shows.
SELECT DISTINCT
  captures.capture_id,
  devices.device_id,
  coalesce(devices.device_id::VARCHAR, 'host') AS label
FROM captures
LEFT JOIN devices
  ON devices.capture_id = captures.capture_id
  AND NOT coalesce(getvariable('is_native'), true)
