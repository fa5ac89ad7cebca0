"""`report`."""

from mozyo_bridge.cli import front, sends
from mozyo_bridge.cli.flags import Text
from mozyo_bridge.core.message import Outcome, Status
from mozyo_bridge.team import reports


async def report(
    status: str = "",
    /,
    *detail: Text,
    to: str | None = None,
    action: str | None = None,
    task: int | None = None,
    json: bool = False,
) -> int:
    """Tell the conductor, or a colleague, how work stands. Complete and Error end your task.

    ```
    mozyo report Complete "The form is on feature/login"
    ```

    Parameters
    ----------
    status
        Started, Working, Complete, Error, Waiting or Blocked; or 開始, 進行中, 完了, エラー, 待機, ブロック.
    detail
        What there is to say.
    to
        A colleague to tell in place of the conductor.
    action
        What you ask of that colleague. With it, the status may be left out.
    task
        The task that this is about. If it is no longer yours, the report is refused.
    json
        Print the outcome as JSON.
    """
    if action and not detail:
        status, detail = "", (status,)

    def show(outcome: Outcome) -> None:
        if json:
            front.print_json(outcome)
        elif outcome.status is Status.SENT:
            print(f"reported: to={outcome.receiver} id={outcome.id}")
        else:
            sends.print_deferral(outcome)

    text = " ".join(detail)
    return await sends.conclude(lambda crew: reports.report(crew, status, text, to, action, task), show)
