"""Raw Ascend NPU profiles in, per-model and per-step timing out."""
