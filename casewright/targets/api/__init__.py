"""An HTTP API: requests, their values and credentials, and the server that they go to."""
