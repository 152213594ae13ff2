"""Host a detector in this process, in subprocesses or on a Dask cluster."""
