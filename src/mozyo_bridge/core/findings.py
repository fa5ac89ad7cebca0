"""What a model may answer in a review, and the schema that tells it so."""

from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct, inspect

Side = str
"""`claude` or `codex`."""
OTHER = {"claude": "codex", "codex": "claude"}
Severity = Literal["critical", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
"""The gravest first."""
Words = Annotated[str, Meta(pattern=r"\S")]


class Claim(Struct, frozen=True):
    severity: Severity
    file: str
    line: int
    title: Words
    detail: Words


class Evidence(Struct, frozen=True):
    file: str
    line: int
    reason: Words


class Review(Struct, frozen=True):
    findings: tuple[Claim, ...]


class Judgement(Struct, frozen=True):
    verdict: Literal["AGREE", "DISAGREE"]
    evidence: Evidence
    same_as: str | None = None
    """The id of a neighbouring finding that is the same problem."""


class Defence(Struct, frozen=True):
    verdict: Literal["WITHDRAW", "ARGUE"]
    evidence: Evidence


def schema(answer: type[Struct]) -> dict[str, Any]:
    """In the form that Codex's strict mode takes: every property typed and required, no extras, no `$ref`."""
    return _schema(inspect.type_info(answer))


def _schema(shape: inspect.Type) -> dict[str, Any]:
    match shape:
        case inspect.StructType(fields=fields):
            return {
                "type": "object",
                "properties": {field.name: _schema(field.type) for field in fields},
                "required": [field.name for field in fields],
                "additionalProperties": False,
            }
        case inspect.VarTupleType(item_type=item):
            return {"type": "array", "items": _schema(item)}
        case inspect.UnionType(types=types):
            return {"anyOf": [_schema(member) for member in types]}
        case inspect.LiteralType(values=values):
            return {"type": "string", "enum": list(values)}
    plain = {inspect.StrType: "string", inspect.IntType: "integer", inspect.NoneType: "null"}
    return {"type": plain[type(shape)]}
