/** Tells a second press of a button or a key from a new wish of the user's. */

/** After a success, a page may take this long to move on from the button. */
const ECHO_MS = 700;
const CONTROLS = "button, a, [role=menuitem], .mantine-Overlay-root";

/** Counts all that the user does, but for pressing the same thing again. */
let deeds = 0;

export function noteDeed() {
  deeds += 1;
}

export function watchPresses() {
  let pressed: Element | null = null;
  function clicked(event: MouseEvent) {
    const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
    if (control && control === pressed) return;
    if (control && event.detail > 1) {
      // The first half of a double click has put something else under the pointer, such as "Remove anyway".
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    pressed = control;
    noteDeed();
  }
  function typed({ key, ctrlKey, metaKey }: KeyboardEvent) {
    const presses = ["Enter", " ", "Control", "Meta"].includes(key) || ((ctrlKey || metaKey) && key === "s");
    if (!presses) noteDeed();
  }
  addEventListener("click", clicked, true);
  addEventListener("keydown", typed, true);
  addEventListener("input", noteDeed, true);
}

/** An event is new at each press, and so is a callback, which only its text tells from another. */
function alike(one: unknown, other: unknown): boolean {
  if (one === other || (isEvent(one) && isEvent(other))) return true;
  if (typeof one === "function") return String(one) === String(other);
  if (!isPlain(one) || !isPlain(other)) return false;
  return Object.keys({ ...one, ...other }).every((key) => alike(one[key], other[key]));
}

function isEvent(value: unknown) {
  return value instanceof Event || "nativeEvent" in Object(value);
}

function isPlain(value: unknown): value is Record<string, unknown> {
  return Array.isArray(value) || value?.constructor === Object;
}

/** The presses of one action. */
export function presses<T>(now = () => performance.now()) {
  let last: { asked: unknown; deeds: number; outcome: Promise<T>; doneAt?: number } | undefined;
  return {
    /** Starts the work, unless the same is under way or has only just been done. Then it gives that one's outcome. */
    press(asked: unknown, start: () => Promise<T>) {
      if (last && alike(last.asked, asked)) {
        if (last.doneAt === undefined || (last.deeds === deeds && now() - last.doneAt < ECHO_MS)) return last.outcome;
      }
      const own: NonNullable<typeof last> = (last = { asked, deeds, outcome: start() });
      own.outcome.then(
        () => (own.doneAt = now()),
        () => last === own && (last = undefined),
      );
      return own.outcome;
    },
    forget() {
      last = undefined;
    },
  };
}
