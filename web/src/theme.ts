import { createTheme, type CSSVariablesResolver } from "@mantine/core";

import { t } from "./i18n";

export const theme = createTheme({
  primaryColor: "cyan",
  primaryShade: { light: 9, dark: 5 },
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  headings: { fontWeight: "650" },
  components: {
    Badge: { defaultProps: { variant: "light", tt: "none", fw: 600, flex: "none" } },
    PasswordInput: {
      defaultProps: { visibilityToggleButtonProps: { "aria-label": t("Show what was typed"), tabIndex: 0 } },
    },
    Paper: { defaultProps: { withBorder: true } },
    Modal: {
      defaultProps: { closeButtonProps: { "aria-label": t("Close") } },
      styles: { title: { fontWeight: 650, lineHeight: 1.3 } },
    },
    Drawer: {
      defaultProps: { position: "right", closeButtonProps: { "aria-label": t("Close") } },
      styles: { title: { fontWeight: 650 } },
    },
    Table: {
      defaultProps: { highlightOnHover: true, verticalSpacing: "xs", horizontalSpacing: "md", tabularNums: true },
    },
    Tooltip: { defaultProps: { multiline: true, maw: 360, events: { hover: true, focus: true, touch: true } } },
  },
});

const HUES = ["cyan", "blue", "teal", "green", "yellow", "orange", "red", "grape", "violet", "gray"];

/** The percentage of black that a hue's darkest shade needs, to be read on its own tint. */
const BLACKNESS: Record<string, number> = { yellow: 40, orange: 25, green: 25, teal: 20 };

function eachHue(values: (hue: string) => Record<string, string>) {
  return Object.fromEntries(
    HUES.flatMap((hue) => Object.entries(values(hue)).map(([use, value]) => [`--mantine-color-${hue}-${use}`, value])),
  );
}

function mixed(hue: string, shade: number, percent: number, rest: string) {
  return `color-mix(in srgb, var(--mantine-color-${hue}-${shade}) ${percent}%, ${rest})`;
}

/** The library's own tints are loud over a whole alert. */
function tints(hue: string, shade: number, percent: number) {
  const tint = (part: number) => mixed(hue, shade, part, "var(--mantine-color-body)");
  return { light: tint(percent), "light-hover": tint(percent + 7) };
}

function inks(hue: string) {
  const ink = mixed(hue, 9, 100 - (BLACKNESS[hue] ?? 10), "black");
  return { text: ink, outline: ink, "light-color": ink, "filled-hover": ink };
}

/**
 * `--ground` lies behind the cards, and `--line` divides things.
 * Every text has a contrast of 4.5:1 or more, a placeholder too, since it often tells a default.
 */
export const variables: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  light: {
    ...eachHue((hue) => ({ ...tints(hue, 7, 13), ...inks(hue) })),
    "--ground": colors.gray[0],
    "--line": colors.gray[3],
    "--mantine-color-dimmed": "#5c646d",
    "--mantine-color-placeholder": "#687079",
    "--mantine-color-error": "var(--mantine-color-red-text)",
  },
  dark: {
    ...eachHue((hue) => ({ ...tints(hue, 6, 18), outline: `var(--mantine-color-${hue}-3)` })),
    "--ground": colors.dark[8],
    "--line": colors.dark[4],
    "--mantine-color-text": "#dedede",
    "--mantine-color-dimmed": "#adadad",
    "--mantine-color-placeholder": "#9b9b9b",
    "--mantine-color-error": "var(--mantine-color-red-text)",
  },
});
