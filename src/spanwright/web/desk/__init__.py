"""The publication desk: check, correct and approve redactions in the browser."""
