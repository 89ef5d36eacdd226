"""Many documents: on all cores or on Ray, in order, and resumable.

``work`` packs the inputs into batches, whose bounds depend on the inputs alone. A worker turns a batch into
a ``BatchResult``. ``io.pool`` keeps the results in order, and ``journal`` keeps them for a run that is
resumed. ``tagging`` and ``redaction`` say what the work is. ``shards`` and ``cluster`` do tagging on Ray.
"""
