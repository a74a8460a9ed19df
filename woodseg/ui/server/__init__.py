"""What the workbench in the browser talks to. `routes` lists every request."""
