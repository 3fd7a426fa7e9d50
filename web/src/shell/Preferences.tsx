import { ActionIcon, Button, Menu, Tooltip, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconLanguage, IconMoon, IconSun } from "@tabler/icons-react";

import { api, call } from "../api/client";
import { chooseLanguage, language, t } from "../i18n";
import { sayFailed } from "../ui/feedback";

export function logOut() {
  call(api.POST("/api/v1/auth/logout")).then(() => location.assign("/"), sayFailed);
}

const other =
  language === "en" ? ({ code: "pt-BR", name: "Português" } as const) : ({ code: "en", name: "English" } as const);

function useOtherTheme() {
  const { setColorScheme } = useMantineColorScheme();
  return useComputedColorScheme() === "dark"
    ? { name: t("Light theme"), Picture: IconSun, choose: () => setColorScheme("light") }
    : { name: t("Dark theme"), Picture: IconMoon, choose: () => setColorScheme("dark") };
}

/** For a menu, where there is no room for the buttons. */
export function PreferenceItems() {
  const theme = useOtherTheme();
  return (
    <>
      <Menu.Item lang={other.code} leftSection={<IconLanguage size={16} />} onClick={() => chooseLanguage(other.code)}>
        {other.name}
      </Menu.Item>
      <Menu.Item leftSection={<theme.Picture size={16} />} onClick={theme.choose}>
        {theme.name}
      </Menu.Item>
    </>
  );
}

export function Preferences() {
  const theme = useOtherTheme();
  return (
    <>
      <Button
        variant="subtle"
        color="gray"
        size="compact-sm"
        fw={500}
        lang={other.code}
        onClick={() => chooseLanguage(other.code)}
      >
        {other.name}
      </Button>
      <Tooltip label={theme.name}>
        <ActionIcon variant="subtle" color="gray" aria-label={theme.name} onClick={theme.choose}>
          <theme.Picture size={18} />
        </ActionIcon>
      </Tooltip>
    </>
  );
}
