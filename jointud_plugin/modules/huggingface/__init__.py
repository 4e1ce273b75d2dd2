"""Hugging Face encoders: loading them, running them in torch, and exporting them in 8 bits."""
