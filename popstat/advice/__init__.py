"""What went wrong in some runs, the changes that may cure it, and the fresh runs that try them."""
