"""Flags and arguments that many commands have."""

from typing import Annotated

from cyclopts import Parameter

Json = Annotated[bool, Parameter(help="Print JSON.")]
Repo = Annotated[str | None, Parameter(help="The project; by default $MOZYO_REPO, or the one you are in.")]
Text = Annotated[str, Parameter(allow_leading_hyphen=True)]
