/** Extraction, write mode, column, destination, deletion sync and the simulator. */
export function LoadSection() {
  return null;
}
