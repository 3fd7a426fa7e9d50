import { useEditor } from "../store";

export function useSelectedNode() {
  return useEditor(({ body, selected }) => body.nodes.Processors.find((node) => node.internalId === selected));
}
