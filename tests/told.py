"""What a study says, for tests of its words."""

from popstat.results.story import Story


def told(study):
    """Every passage of the story, those that the page folds away included, with no line breaks."""
    passages = (passage for chapter in Story.of(study) for passage in chapter.passages)
    return in_words(passages)


def in_words(passages):
    return " ".join(" ".join([passage.text, *passage.typed.values()]) for passage in passages if passage.text)


def on_screen(study):
    """The summary, with no line breaks."""
    return " ".join(study.summary().split())
