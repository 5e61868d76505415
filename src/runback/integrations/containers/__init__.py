"""A workspace used as other tools use a container: what the Inspect and Harbor plug-ins share."""
