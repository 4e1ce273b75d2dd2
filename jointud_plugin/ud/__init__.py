"""Universal Dependencies files, in and out."""
