"""The columns of the integer arrays that hold spans and matches, one in each row."""

# The first token, the token after the last, and indexes into the labels and, for a match, into the sources.
FIRST, END, LABEL, MATCHED_BY = range(4)
# A phrase search gives, in place of a label, the number of the entry that it found.
ENTRY = LABEL
