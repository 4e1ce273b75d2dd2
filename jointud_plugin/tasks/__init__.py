"""What a model predicts, one object for each task. The heads that learn them are in `modules`."""
