/** The form of the selected node. */
export function NodePanel() {
  return null;
}
