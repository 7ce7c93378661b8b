"""A throwaway view of the file system: what the code under test writes goes to copies, which it reads back."""

VARIABLE = "CASEWRIGHT_VIEW"

# What code can do to a path. It "searches" when it lists a folder or asks for what is absent.
READS, SEARCHES, WRITES, OVERWRITES, REMOVES = "reads", "searches", "writes", "overwrites", "removes"
STARTS = "starts"  # a program
