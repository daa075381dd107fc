"""The RQ worker, its job and the sweeper."""
