"""What store_release.py has this version write. Each `make_` function works in the current folder."""
