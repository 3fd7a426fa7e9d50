/** The rows that leave the selected node. */
export function PreviewPanel() {
  return null;
}
