"""Teaching: a larger model labels the user's text, and a smaller one learns from it."""
