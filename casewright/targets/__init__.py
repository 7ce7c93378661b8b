"""What a case drives: an API, a browser or an app. Nothing here knows English or Chinese."""
