"""What a test can conclude, and the relations that get a verdict."""

REAL = "real"
NOT_DETECTED = "not detected"
UNTESTABLE = "cannot be tested"

LANGUAGE, TARGET, UNKNOWN = "language", "target", "unknown"  # the causes of a finding

FALSE_DISCOVERIES = 0.05  # the rate under which a block is real

RELATIONS = ("parent", "grandparent", "ancestor3", "ancestor4", "sibling", "uncle", "cousin")
