// Run in a page: lists what a reader could not see, reach or read. Where a dialog or a menu is open, only in that.
(layout) => {
  const flaws = new Set();
  const style = (element) => getComputedStyle(element);
  const shown = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  const root = [...document.querySelectorAll("[role=dialog], [role=menu]")].findLast(shown) ?? document.body;
  const say = (flaw, text) => flaws.add(`${flaw}: ${text.trim().slice(0, 60)}`);
  const lineage = (element) => (element ? [element, ...lineage(element.parentElement)] : []);
  // A canvas is panned, and rows of data or of a log scroll inside a region that takes the focus.
  const PANNED = ".react-flow, [role=region][tabindex]";
  const forScreenReaders = (element) => element.closest(".mantine-VisuallyHidden-root, .skip, [inert], .cm-announced");

  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function painted(layers) {
    for (const [color, opacity] of [["white", 1], ...layers]) {
      Object.assign(brush, { fillStyle: color, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...brush.getImageData(0, 0, 1, 1).data]
      .map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }

  function checkContrast(element, text, color) {
    // WCAG excuses a control that is off.
    if (element.closest("button:disabled, [data-disabled]:not(input, textarea, .mantine-Input-wrapper)")) return;
    let opacity = 1;
    const behind = lineage(element)
      .reverse()
      .map((each) => [style(each).backgroundColor, (opacity *= style(each).opacity)]);
    const lights = [painted(behind), painted([...behind, [color, opacity]])];
    const ratio = (Math.max(...lights) + 0.05) / (Math.min(...lights) + 0.05);
    if (ratio < 4.5) say(`contrast of ${ratio.toFixed(2)}`, text);
  }

  function checkWhole(node) {
    const range = new Range();
    range.selectNode(node);
    // Spaces at a line's end may hang out of it.
    const hang = style(node.parentElement).whiteSpaceCollapse === "collapse" ? 1 : 9;
    const box = range.getBoundingClientRect();
    const lines = new Set([...range.getClientRects()].map(({ top }) => Math.round(top))).size;
    if (lines > 2 && node.data.trim().length / lines < 6) say("squeezed", node.data);
    if (box.left < -1 || box.right > innerWidth + hang) return say("cut", node.data);
    let scrolls = false;
    for (const each of lineage(node.parentElement)) {
      const { overflowX, overflowY, webkitLineClamp, position } = style(each);
      const edge = each.getBoundingClientRect();
      const bounds = overflowX !== "visible" || each.matches(".mantine-Paper-root, td");
      scrolls ||= ["auto", "scroll"].includes(overflowY) || webkitLineClamp !== "none";
      if (bounds && (box.left < edge.left - 1 || box.right > edge.right + hang)) return say("cut", node.data);
      if (!scrolls && overflowY === "hidden" && box.bottom > edge.bottom + 4) return say("cut", node.data);
      if (position === "fixed") return;
    }
  }

  function checkReach(control) {
    const name = control.ariaLabel || control.labels?.[0]?.textContent || control.textContent || control.outerHTML;
    const hit = () => {
      const box = control.getClientRects()[0];
      const found = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
      return control.contains(found) || found?.closest("label")?.control === control;
    };
    if (!hit()) control.scrollIntoView({ block: "center" });
    if (!hit()) say("out of reach", name);
    else if (control.matches("input.mantine-Input-input") && control.offsetWidth < 64) say("too narrow", name);
  }

  function checkLayout(texts) {
    if (document.documentElement.scrollWidth > innerWidth) say("wider than the screen", "the page");
    for (const node of texts) if (!node.parentElement.closest(`${PANNED}, textarea`)) checkWhole(node);
    const scrolled = [...document.querySelectorAll("*")].map((each) => [each, each.scrollTop, each.scrollLeft]);
    for (const control of root.querySelectorAll("a[href], button, input, textarea")) {
      const off = control.matches(":disabled") || style(control).pointerEvents === "none";
      if (!off && shown(control) && !forScreenReaders(control) && !control.closest(PANNED)) checkReach(control);
    }
    for (const [each, top, left] of scrolled) {
      if (each.scrollTop !== top || each.scrollLeft !== left) each.scrollTo(left, top);
    }
  }

  const texts = [];
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    const { data, parentElement } = walker.currentNode;
    if (data.trim() && shown(parentElement) && !forScreenReaders(parentElement)) texts.push(walker.currentNode);
  }
  for (const { data, parentElement: element } of texts) {
    checkContrast(element, data, style(element)[element instanceof SVGElement ? "fill" : "color"]);
  }
  for (const field of root.querySelectorAll("input:not([type=checkbox], [type=radio]), textarea")) {
    const text = field.value || field.placeholder;
    const { color } = getComputedStyle(field, field.value ? null : "::placeholder");
    if (text && shown(field) && !forScreenReaders(field)) checkContrast(field, text, color);
  }
  if (layout) checkLayout(texts);
  return [...flaws];
}
