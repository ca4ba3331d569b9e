-- The texts that a run's logs give for hash ids. An id with several texts is left out.
-- One row per run and hash id.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   hash_id: CANN's hash of the text.
--   text: The text.
SELECT workload, run, hash_id, min(text) AS text
FROM strings
JOIN captures USING (capture_id)
WHERE kind = 'log'
GROUP BY workload, run, hash_id
HAVING min(text) = max(text)
