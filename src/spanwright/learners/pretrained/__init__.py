"""The CRF with the knowledge of a pretrained encoder, read as a lookup table."""
