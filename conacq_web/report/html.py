"""The frame of a report, which needs no script and no network, and users' text inside it."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files

from conacq.problems.places import one_line

_MOST_SHOWN = 8  # lines of a list, before the rest are folded away


def document(title: str, parts: Iterable[str]) -> str:
    style = files("conacq_cli.report").joinpath("style.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{plain(title)}</title><style>\n{style}</style></head><body>\n"
        + "\n".join([f"<h1>{plain(title)}</h1>", *parts])
        + "\n</body></html>\n"
    )


def plain(text: str) -> str:
    return escape(one_line(text))


def folded_list(texts: Iterable[str]) -> str:
    items = [f"<li>{plain(text)}</li>" for text in texts]
    shown, rest = "".join(items[:_MOST_SHOWN]), items[_MOST_SHOWN:]
    folded = f"<details><summary>{len(rest):,} more</summary><ul>{''.join(rest)}</ul></details>"
    return f"<ul>{shown}</ul>{folded if rest else ''}"
