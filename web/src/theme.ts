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

/** `--ground` lies behind the cards, and `--line` divides things. */
export const variables: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  light: { "--ground": colors.gray[0], "--line": colors.gray[3], "--mantine-color-dimmed": "#636b74" },
  dark: { "--ground": colors.dark[8], "--line": colors.dark[4], "--mantine-color-dimmed": "#9b9b9b" },
});
