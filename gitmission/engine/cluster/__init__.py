"""Run jobs on the workers of a Dask cluster. Only this folder needs the `cluster` extra.

In the deciding process: `executor`, `roster`, `remote`, `link`, `connection` and `luggage`.
On a worker: `host`, `guest`, `errand` and `sweep`.
"""
