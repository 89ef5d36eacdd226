"""Moving redacted files to the output, and reporting on them."""
