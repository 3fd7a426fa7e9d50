import type { Resource } from "../api/resources";

/** Runs a flow as it was saved. Mounted while it is open. */
export function RunDialog(props: { flow: Resource<"flow">; onClose: () => void }) {
  return props.flow.id;
}
