"""The words of a study's report, for a reader who has opened no manual."""

VIEW_MEANINGS = {
    "raw": "the paper's table: every position, with absent as one more symbol, so many edges only record shape",
    "shape": "each position's number of arguments, and nothing else",
    "labels": "which symbol stands at a position, given its number of arguments; each distinct program counts once",
    "local": "any node against its relatives, its argument slot and its depth, wherever it stands",
}
CONTROL_MEANINGS = {
    "shuffle": "the same trees with their symbols shuffled, which leaves only tree shape",
    "random": "the same algorithm with random selection, which leaves what its operators do",
    "hash": "the same algorithm selecting on a meaningless error (a hash), which leaves only common descent",
}
