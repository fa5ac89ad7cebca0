"""`ask`."""

from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.cli import front
from mozyo_bridge.cli.flags import Json, Text
from mozyo_bridge.cli.sends import given
from mozyo_bridge.core.text import defuse
from mozyo_bridge.team import ask as asking


async def ask(name: str, text: Text, /, *, timeout: float = 600, json: Json = False) -> None:
    """Send text to an agent, wait for the end of that turn and print its answer.

    ```
    mozyo ask codex "Which tests cover the parser?"
    ```

    Parameters
    ----------
    name
        A member of the team, or any agent's window name or pane id.
    text
        The question, or `-` to read it from standard input.
    timeout
        Seconds to wait. A question that has not gone out by then is withdrawn.
    """
    async with open_crew() as crew:
        answer = await asking.ask(crew, name, given(text), timeout)
    if json:
        front.print_json({"name": name, "answer": answer}, pretty=True)
    else:
        print(defuse(answer))
