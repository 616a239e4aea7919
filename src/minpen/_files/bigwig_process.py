"""A bigWig on standard input to its records, pickled. A damaged file can abort the process that reads it."""

import io
import pickle
import sys

import numpy as np
import pybigtools

if __name__ == "__main__":
    record = np.dtype([("start", np.int64), ("end", np.int64), ("value", np.float64)])
    with pybigtools.open(io.BytesIO(sys.stdin.buffer.read())) as file:
        tracks = [(name, np.fromiter(file.records(name), record)) for name in file.chroms()]
        if (
            sum((rows["end"] - rows["start"]).sum() for _, rows in tracks)
            < file.info()["summary"]["basesCovered"]
        ):
            sys.exit("the index leads to fewer bases than the summary counts")
    pickle.dump(tracks, sys.stdout.buffer)
