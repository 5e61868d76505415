"""Episodes to and from ATIF, the format in which Harbor and others keep trajectories."""
