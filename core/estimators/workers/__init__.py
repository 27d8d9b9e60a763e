"""Where the workers of a run live: in processes on this machine, or on a Dask cluster."""
