import { ActionIcon, Button, Tooltip, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconMoon, IconSun } from "@tabler/icons-react";

import { api, call } from "../api/client";
import { chooseLanguage, language, t } from "../i18n";
import { sayFailed } from "../ui/feedback";

export function logOut() {
  call(api.POST("/api/v1/auth/logout")).then(() => location.assign("/"), sayFailed);
}

export function Preferences() {
  const { setColorScheme } = useMantineColorScheme();
  const dark = useComputedColorScheme() === "dark";
  const theme = dark ? t("Light theme") : t("Dark theme");
  const other =
    language === "en" ? ({ code: "pt-BR", name: "Português" } as const) : ({ code: "en", name: "English" } as const);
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
      <Tooltip label={theme}>
        <ActionIcon
          variant="subtle"
          color="gray"
          aria-label={theme}
          onClick={() => setColorScheme(dark ? "light" : "dark")}
        >
          {dark ? <IconSun size={18} /> : <IconMoon size={18} />}
        </ActionIcon>
      </Tooltip>
    </>
  );
}
