"""Many documents: on all cores or on Ray, in order, and resumable.

``work`` packs the inputs into batches, whose bounds depend on the inputs alone. A worker turns a batch into
a ``BatchResult``. The workers are ``io.pool``'s processes or a ``cluster``, and ``journal`` keeps the results
for a run that is resumed. ``tagging`` and ``redaction`` say what the work is. In ``sharded_tagging`` the
workers also read and write the files, as ``shards``.
"""
