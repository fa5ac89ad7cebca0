"""The supervisor's process, which other commands start."""


from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.handoff import supervisor


async def supervise(socket: str, home: str, /) -> None:
    async with open_crew(socket=socket, home=home, summon=False) as crew:
        await supervisor.supervise(crew, socket, dict)
