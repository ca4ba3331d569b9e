-- The models that --model names, by id or by name.
-- One row per capture and model.
--
-- Columns:
--   capture_id: The capture.
--   model_id: The model.
SELECT DISTINCT capture_id, model_id
FROM models
WHERE getvariable('model')::VARCHAR IN (model_id::VARCHAR, name)
