"""An earlier name of `NodeKind`."""

from comporta.nodes.kind import NodeKind

FullKind = NodeKind
