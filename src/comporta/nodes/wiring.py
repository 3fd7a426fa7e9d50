"""The former name of `dependencies`, until its users have moved."""

from comporta.nodes.dependencies import configurators, configures, needed, row_inputs, runs_first

__all__ = ["configurators", "configures", "needed", "row_inputs", "runs_first"]
