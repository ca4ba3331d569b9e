-- NPU_INFO in msprof's database.
-- One row per device.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   id: The device; 0 if the input names none.
--   name: The chip, such as Ascend910B.
WITH used AS (
  SELECT capture_id, device_id FROM devices
  UNION
  SELECT capture_id, device_id FROM device_times
)

SELECT DISTINCT
  capture_id,
  coalesce(device_id, 0) AS id,
  coalesce('Ascend' || chip, 'UNKNOWN') AS name
FROM captures
LEFT JOIN used USING (capture_id)
ORDER BY ALL
