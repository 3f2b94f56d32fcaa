"""The words of a study's report, for a reader who has opened no manual."""

VIEW_MEANINGS = {
    "raw": "The view “raw” compares whatever stands at two positions, and counts a missing node as one more symbol. "
    "A missing node has no children, so many of its edges only record tree shape.",
    "shape": "The view “shape” ignores the symbols. "
    "It compares only whether two positions are filled, and how many arguments they have.",
    "labels": "The view “labels” leaves out tree shape. "
    "It compares a symbol only with others that take as many arguments, such as + with *. "
    "Copies of a program count once.",
    "local": "The view “local” has no fixed positions. "
    "It takes every node of every program, and asks which of its relatives predict its symbol.",
}
CONTROL_MEANINGS = {
    "shuffle": "The control “shuffle” has the same trees with their symbols shuffled, which leaves only tree shape.",
    "random": "The control “random” runs the same algorithm with random selection, "
    "which leaves only what its operators do.",
    "hash": "The control “hash” runs the same algorithm, but selects on a meaningless error (a hash). "
    "That leaves only common descent.",
}
