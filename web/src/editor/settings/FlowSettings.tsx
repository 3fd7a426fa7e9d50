/** The flow's variables, agent, tags and owners. */
export function FlowSettings() {
  return null;
}
