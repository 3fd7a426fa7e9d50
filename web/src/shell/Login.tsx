import {
  Affix,
  Anchor,
  Button,
  Center,
  Group,
  Modal,
  Paper,
  PasswordInput,
  Stack,
  Text,
  TextInput,
  Title,
} from "@mantine/core";
import { type ReactNode, useState } from "react";

import { api, type Api, call, tenantId } from "../api/client";
import { queries, SESSION } from "../api/queries";
import { t } from "../i18n";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import logo from "./logo.svg";
import { NewPassword } from "./NewPassword";
import { logOut, Preferences } from "./Preferences";

/** From the link that `comporta serve` prints while the tenant has no user. */
const setupCode = new URLSearchParams(location.hash.slice(1)).get("setup");

function Frame({ children }: { children: ReactNode }) {
  return (
    <Center mih="100vh" p="md" component="main">
      <Stack w={380}>
        <Group justify="center" gap="sm">
          <img src={logo} width={36} height={36} alt="" />
          <Title order={1} size="h2">
            {"Comporta"}
          </Title>
        </Group>
        <Paper p="xl" shadow="xs">
          <Stack>{children}</Stack>
        </Paper>
        <Group justify="center">
          <Preferences />
        </Group>
      </Stack>
    </Center>
  );
}

export function LoginPage() {
  const [code, setCode] = useState(setupCode);
  return (
    <Frame>
      <div>
        <Title order={2} size="h4">
          {code ? t("Welcome") : t("Log in")}
        </Title>
        {code && (
          <Text size="sm" c="dimmed">
            {t("Choose the name and the password of the first admin.")}
          </Text>
        )}
      </div>
      <LoginForm key={code} code={code} />
      {code ? (
        <Anchor component="button" size="xs" onClick={() => setCode(null)}>
          {t("I already have a user")}
        </Anchor>
      ) : (
        <Text size="xs" c="dimmed">
          {t("No user yet? Ask an admin, or open the link that the server printed as it started.")}
        </Text>
      )}
    </Frame>
  );
}

function LoginForm({ code, name: known }: { code?: string | null; name?: string }) {
  const [name, setName] = useState(known ?? "");
  const [password, setPassword] = useState("");
  const login = useAction({
    mutationFn() {
      const body = { name: name.trim(), password, cookie: true };
      return call(
        code ? api.POST("/api/v1/auth/setup", { body: { ...body, code } }) : api.POST("/api/v1/auth/login", { body }),
      );
    },
    onSuccess({ user }) {
      if (code || (known && user.name !== known))
        return location.replace(tenantId ? location.pathname : `/t/${user.tenants[0]?.id}/`);
      queries.setQueryData(SESSION, user);
    },
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        login.mutate();
      }}
    >
      <Stack>
        <TextInput
          label={t("User")}
          value={name}
          onChange={(event) => setName(event.target.value)}
          autoComplete="username"
          autoFocus={!known}
          required
          withAsterisk={false}
        />
        {code ? (
          <NewPassword label={t("Password")} value={password} onChange={setPassword} />
        ) : (
          <PasswordInput
            label={t("Password")}
            value={password}
            onChange={(event) => setPassword(event.target.value)}
            autoComplete="current-password"
            data-autofocus
            required
            withAsterisk={false}
          />
        )}
        <Failure error={login.error} />
        <Button type="submit" loading={login.isPending}>
          {code ? t("Create the admin") : t("Log in")}
        </Button>
      </Stack>
    </form>
  );
}

export function NoTenant({ me }: { me: Api["Me"] }) {
  return (
    <Frame>
      <Text size="sm">{t("{{name}} is no member of this tenant. Ask one of its admins.", { name: me.name })}</Text>
      {me.tenants.map(({ id, nome }) => (
        <Anchor key={id} href={`/t/${id}/`}>
          {nome}
        </Anchor>
      ))}
      <Button variant="default" onClick={logOut}>
        {t("Log out")}
      </Button>
    </Frame>
  );
}

/** Stands over a page whose user was logged out, or removed from the tenant. It can be put aside, to copy their work. */
export function ShutOut({ name, isLoggedIn }: { name: string; isLoggedIn: boolean }) {
  const [opened, setOpened] = useState(true);
  const title = isLoggedIn
    ? t("You are no longer a member of this tenant.")
    : t("Your session has ended. Log in to go on.");
  return (
    <>
      <Modal
        opened={opened}
        onClose={() => setOpened(false)}
        closeOnClickOutside={false}
        withCloseButton={false}
        zIndex={1000}
        title={title}
      >
        <Stack>
          <Text size="sm" c="dimmed">
            {t("What you have not saved stays on this page until you leave it.")}
          </Text>
          {isLoggedIn ? (
            <Button onClick={() => queries.invalidateQueries({ queryKey: SESSION })}>{t("Try again")}</Button>
          ) : (
            <LoginForm name={name} />
          )}
          <Group grow gap="xs">
            <Button variant="default" onClick={() => setOpened(false)}>
              {t("See the page")}
            </Button>
            <Button variant="default" onClick={logOut}>
              {t("Log out")}
            </Button>
          </Group>
        </Stack>
      </Modal>
      {!opened && (
        <Affix position={{ bottom: 16, left: 16, right: 16 }} zIndex={1000} w="fit-content" mx="auto">
          <Paper p="xs" shadow="md" role="status">
            <Group gap="xs" justify="center">
              <Text size="sm">{title}</Text>
              <Button size="xs" onClick={() => setOpened(true)}>
                {isLoggedIn ? t("More options") : t("Log in")}
              </Button>
            </Group>
          </Paper>
        </Affix>
      )}
    </>
  );
}
