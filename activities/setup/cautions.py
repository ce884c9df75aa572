"""What a user should know of how a role's settings and tools suit its model."""

from collections.abc import Mapping, Sequence

from activities.model.providers.dialect import ModelFacts, function_tools
from sklo import jsontext
from sklo.config import Role
from sklo.history.messages import ToolSpec, estimate_tokens
from sklo.history.setup import Setup
from sklo.record import RoleName


def cautions(setup: Setup, facts: Mapping[RoleName, ModelFacts]) -> list[str]:
    found = []
    for name, known in facts.items():
        role = setup.config.roles[name]
        found += [known.caution, known.template_fault and f"The chat template of {role.model} {known.template_fault}"]
        found += [*unheeded(name, role, known), crowding(name, setup.offered(name), role.context_size)]
    return list(dict.fromkeys(filter(None, found)))


def unheeded(name: RoleName, role: Role, facts: ModelFacts) -> list[str]:
    """The role's settings that its server will not follow."""
    found = [
        f"roles.{name}.{key} has no effect on {role.model} at {role.endpoint}. Take it out, or set it on the server."
        for key in facts.ignored
        if getattr(role, key) is not None
    ]
    if role.provider == "anthropic" and (role.temperature or 0) > 1:
        found.append(f"roles.{name}.temperature is sent as 1, the most that Anthropic takes.")
    return found


def crowding(name: RoleName, tools: Sequence[ToolSpec], context_size: int | None) -> str | None:
    tokens = estimate_tokens(len(jsontext.compact(function_tools(tools))))
    if not context_size or tokens * 3 <= context_size:
        return None
    return (
        f"The {name}'s {len(tools)} tools take about {tokens:,} of its {context_size:,} tokens of context. Offer fewer "
        f"with offer_tools, or raise roles.{name}.context_size. `sklo tools` shows what each costs."
    )
