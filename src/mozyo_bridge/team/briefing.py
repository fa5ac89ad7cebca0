"""What a member is told when its conversation begins."""

from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.core.text import fold
from mozyo_bridge.host import files, paths

MARKER = "[mozyo team briefing]"


def text(team: Team, member: Member) -> str:
    """Who it is, its duty and the protocol."""
    words = files.read_toml(paths.PRESETS / "messages" / "briefing.toml")
    leads = member.name == team.conductor
    duty = words["duties"].get("conductor" if leads else fold(member.role or member.name))
    parts = [
        words["identity"].format(name=member.name, project=team.root),
        member.role and words["role"].format(role=member.role),
        duty,
        member.briefing.strip(),
        member.cwd != team.root and words["worktree"].format(folder=member.cwd),
        team.conductor and not leads and words["conductor"].format(conductor=team.conductor),
        words["protocol"],
    ]
    return "\n".join(part for part in parts if part)
