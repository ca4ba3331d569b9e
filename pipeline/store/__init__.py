"""The store: one immutable folder of Parquet files per capture, published by an atomic rename.

    store.json                              the format version
    captures/<capture id>.<generation>/     capture.json and <table>-<part>.parquet
    acceptances/                            a file for each use of `pipeline accept`
    receipts/                               what archives and large files were found to hold
    workflows/                              which nights each workflow has dealt with
    staging/                                folders that are still being written

A capture is changed by publishing its next generation. Readers take the highest.
"""
