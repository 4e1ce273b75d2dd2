"""The web server with its front page, and the spaCy component."""
