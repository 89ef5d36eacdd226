"""The review page, the desk and the HTTP API. They need the web extra."""
