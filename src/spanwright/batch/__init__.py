"""Many documents: on all cores or on Ray, in order, and resumable.

``pieces`` packs the inputs into pieces, whose bounds depend on the inputs alone. A worker turns a piece into
an ``Outcome``. ``pool`` keeps the outcomes in order, and ``journal`` keeps them for a run that is taken up
again. ``tagging`` and ``redaction`` say what the work is, and ``shards`` and ``cluster`` do tagging on Ray.
"""
