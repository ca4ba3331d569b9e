-- HOST_INFO in msprof's database, which names no real host.
-- One row per capture.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   hostUid: A number from the capture's id, so that a viewer keeps captures apart.
--   hostName: The word host.
SELECT capture_id, ('0x' || capture_id[:8])::BIGINT::VARCHAR AS hostUid, 'host' AS hostName
FROM captures
