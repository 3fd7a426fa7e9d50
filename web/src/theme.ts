import { createTheme, type CSSVariablesResolver } from "@mantine/core";

import { t } from "./i18n";

export const theme = createTheme({
  primaryColor: "cyan",
  primaryShade: { light: 9, dark: 8 },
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
    Modal: { defaultProps: { closeButtonProps: { "aria-label": t("Close") } }, styles: { title: { fontWeight: 650 } } },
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

/** The library's own tints are loud over a whole alert. */
function tints(percent: number, shade: number) {
  return Object.fromEntries(
    ["cyan", "blue", "green", "yellow", "red", "gray"].flatMap((color) => {
      const tint = (part: number) =>
        `color-mix(in srgb, var(--mantine-color-${color}-${shade}) ${part}%, var(--mantine-color-body))`;
      return [
        [`--mantine-color-${color}-light`, tint(percent)],
        [`--mantine-color-${color}-light-hover`, tint(percent + 7)],
      ];
    }),
  );
}

/** `--ground` lies behind the cards, and `--line` divides things. A placeholder often tells a default, so it is legible. */
export const variables: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  light: {
    ...tints(13, 7),
    "--ground": colors.gray[0],
    "--line": colors.gray[3],
    "--mantine-color-dimmed": "#636b74",
    "--mantine-color-placeholder": "#7d858e",
    "--mantine-color-yellow-light-color": "#8a5a00",
    "--mantine-color-green-light-color": "#1f7032",
  },
  dark: {
    ...tints(18, 6),
    "--ground": colors.dark[8],
    "--line": colors.dark[4],
    "--mantine-color-dimmed": "#9b9b9b",
    "--mantine-color-placeholder": "#8a8a8a",
  },
});
