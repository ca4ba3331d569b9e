-- The time that a trace shows: all of it, or that of the steps of --model and --step.
-- One row per chosen device, and one for its host.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device; NULL for the host.
--   first_ns: Where the window opens. The host's opens with the first launch for those steps.
--   last_ns: Where it closes.
WITH chosen AS (
  SELECT capture_id, device_id, start_ns, end_ns, NULL AS launch_ns
  FROM chosen_steps
  WHERE getvariable('first_step') IS NOT NULL OR getvariable('model') IS NOT NULL
  UNION ALL
  SELECT capture_id, device_id, start_ns, end_ns, launch_ns
  FROM chosen_ops
  WHERE getvariable('first_step') IS NOT NULL OR getvariable('model') IS NOT NULL
  UNION ALL
  SELECT capture_id, device_id, 0, 9223372036854775807, NULL
  FROM captures
  LEFT JOIN devices USING (capture_id)
  WHERE getvariable('first_step') IS NULL
    AND getvariable('model') IS NULL
    AND (getvariable('device') IS NULL OR device_id = getvariable('device'))
)

SELECT capture_id, device_id, min(start_ns) AS first_ns, max(end_ns) AS last_ns
FROM chosen
WHERE device_id IS NOT NULL
GROUP BY ALL
UNION ALL
SELECT capture_id, NULL, min(least(start_ns, launch_ns)), max(end_ns)
FROM chosen
GROUP BY capture_id
