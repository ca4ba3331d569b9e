"""The derive stage: steps and summaries, from the ops of any kind of capture."""
