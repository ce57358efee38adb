"""The database role looks for a public data set that an app could start with."""

from collections.abc import Callable, Sequence

from ...core.data import Dataset
from ...core.events import Notify
from ...llm import Model
from ..forms import Loose, Text, ask_until_usable
from ..prompts import prompt
from ..replies import read_json
from ..wording import line

_MOST_SEARCHES = 4


class _Searches(Loose):
    searches: tuple[Text, ...]


class _Choice(Loose):
    name: Text = ""
    why: Text = ""


def propose(
    description: str, search: Callable[[str], Sequence[Dataset]], model: Model, notify: Notify
) -> Dataset | None:
    """The model only chooses. The name and the licence are always the hub's."""
    asked = ask_until_usable(
        model,
        notify,
        system=prompt("team/data_searches", most=_MOST_SEARCHES),
        description=description,
        form=_Searches,
        read=lambda reply: read_json(reply, _Searches),
        what="list of searches",
        purpose="Thinking of what to search for",
        max_tokens=300,
    )
    searches = [*dict.fromkeys(filter(None, (line(words, 60) for words in asked.searches)))]
    found = {each.name: each for words in searches[:_MOST_SEARCHES] for each in search(words)}
    if not found:
        return None

    def chosen(reply: str) -> Dataset | None:
        choice = read_json(reply, _Choice)
        if not (name := choice.name.strip()):
            return None
        if name not in found:
            raise ValueError(f"{line(name, 80)} is not among those that were found")
        return found[name].model_copy(update={"why": line(choice.why, 300)})

    listed = "\n".join(each.model_dump_json(exclude={"why"}) for each in found.values())
    return ask_until_usable(
        model,
        notify,
        system=prompt("team/data_choice"),
        description=f"{description}\n\n# Found on the hub\n{listed}",
        form=_Choice,
        read=chosen,
        what="choice of a data set",
        purpose="Choosing a data set",
        max_tokens=400,
    )
