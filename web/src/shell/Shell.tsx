import { Anchor, AppShell, Avatar, Box, Burger, Divider, Group, Menu, NavLink, Text, Tooltip } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import {
  type Icon,
  IconActivity,
  IconCalendarTime,
  IconCheck,
  IconFiles,
  IconHome,
  IconKey,
  IconLogout,
  IconPlug,
  IconServer,
  IconSitemap,
  IconSql,
  IconTable,
  IconUser,
  IconUsers,
  IconVariable,
} from "@tabler/icons-react";
import { Fragment, useLayoutEffect, useRef, useState } from "react";
import { Link, Outlet, useLocation, useMatch, useNavigationType } from "react-router";

import { useStrayDrops } from "../files/DropArea";
import { t } from "../i18n";
import { usePhone } from "../ui/phone";
import logo from "./logo.svg";
import { logOut, PreferenceItems, Preferences } from "./Preferences";
import { useMay, useMe, useTenant } from "./session";

type Place = [path: string, label: string, icon: Icon];

const WORK: Place[] = [
  ["/", t("Home"), IconHome],
  ["/flows", t("Flows"), IconSitemap],
  ["/runs", t("Runs"), IconActivity],
  ["/schedules", t("Schedules"), IconCalendarTime],
];
const DATA: Place[] = [
  ["/tables", t("Tables"), IconTable],
  ["/sql", t("SQL console"), IconSql],
  ["/connect", t("Connect a tool"), IconPlug],
  ["/files", t("Files"), IconFiles],
];
const SETUP: Place[] = [
  ["/credentials", t("Credentials"), IconKey],
  ["/variables", t("Global variables"), IconVariable],
  ["/agents", t("Agents"), IconServer],
];
const USERS: Place = ["/users", t("Users"), IconUsers];

export function Shell() {
  const { pathname, key } = useLocation();
  const section = `/${pathname.split("/")[1] ?? ""}`;
  const groups = [WORK, DATA, useMay("admin") ? [...SETUP, USERS] : SETUP];
  // The editor needs the width.
  const inEditor = useMatch("/flows/:id");
  const small = useMediaQuery("(max-width: 62em)");
  const phone = usePhone();
  const narrow = !phone && (Boolean(inEditor) || small);
  // On a phone the sections cover the page, until the address changes.
  const [openAt, setOpenAt] = useState<string>();
  if (openAt && openAt !== key) setOpenAt(undefined);
  const open = phone && openAt === key;
  useStrayDrops();
  useNewPageAtTop();
  return (
    <AppShell
      header={{ height: phone ? 48 : 0 }}
      navbar={{ width: narrow ? 56 : 216, breakpoint: "sm" }}
      transitionDuration={0}
    >
      <Anchor href="#page" className="skip">
        {t("Skip to the page")}
      </Anchor>
      {phone && (
        <AppShell.Header>
          <Group h="100%" px="sm" justify="space-between">
            <Brand named />
            <Burger
              size="sm"
              p={8}
              w={36}
              h={36}
              opened={open}
              aria-label={t("Sections")}
              aria-expanded={open}
              onClick={() => setOpenAt(open ? undefined : key)}
            />
          </Group>
        </AppShell.Header>
      )}
      <AppShell.Navbar p={8} aria-label={t("Sections")} display={phone && !open ? "none" : undefined}>
        {!phone && (
          <Box px={6} pt={6} pb="md">
            <Brand named={!narrow} />
          </Box>
        )}
        <Box flex={1} style={{ overflow: "hidden auto" }}>
          {groups.map((places, index) => (
            <Fragment key={index}>
              {index > 0 && <Divider my={8} />}
              {places.map(([path, label, Picture]) => (
                <Tooltip key={path} label={label} position="right" disabled={!narrow}>
                  <NavLink
                    component={Link}
                    to={path}
                    label={narrow ? undefined : label}
                    aria-label={label}
                    aria-current={section === path ? "page" : undefined}
                    leftSection={<Picture size={20} stroke={1.6} />}
                    h={38}
                    px={10}
                    bdrs="md"
                    className="mantine-focus-auto"
                    style={{ outlineOffset: -2 }}
                  />
                </Tooltip>
              ))}
            </Fragment>
          ))}
        </Box>
        {!narrow && (
          <Group justify="space-between" px={4} pb={6}>
            <Preferences />
          </Group>
        )}
        <UserMenu narrow={narrow} />
      </AppShell.Navbar>
      <AppShell.Main id="page" inert={open}>
        <Outlet />
      </AppShell.Main>
    </AppShell>
  );
}

/** On the way back, the browser restores the place. */
function useNewPageAtTop() {
  const { pathname } = useLocation();
  const back = useNavigationType() === "POP";
  const shown = useRef(pathname);
  useLayoutEffect(() => {
    if (shown.current !== pathname && !back) scrollTo(0, 0);
    shown.current = pathname;
  }, [pathname, back]);
}

function Brand({ named }: { named: boolean }) {
  return (
    <Group gap="xs" wrap="nowrap">
      <img src={logo} width={28} height={28} alt="" />
      {named && (
        <Text fw={700} size="lg" lh={1}>
          {"Comporta"}
        </Text>
      )}
    </Group>
  );
}

function UserMenu({ narrow }: { narrow: boolean }) {
  const me = useMe();
  const tenant = useTenant();
  return (
    <Menu position={usePhone() ? "top-start" : "right-end"} width={240} shadow="md">
      <Menu.Target>
        <NavLink
          component="button"
          aria-label={t("Account of {{name}}", { name: me.name })}
          label={narrow ? undefined : me.name}
          description={narrow ? undefined : tenant.nome}
          leftSection={<Avatar name={me.name} size={28} color="cyan" />}
          px={6}
          bdrs="md"
          noWrap
        />
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{t("Tenants")}</Menu.Label>
        {me.tenants.map(({ id, nome }) => (
          <Menu.Item
            key={id}
            component="a"
            href={`/t/${id}/`}
            rightSection={id === tenant.id && <IconCheck size={14} />}
          >
            {nome}
          </Menu.Item>
        ))}
        <Menu.Divider />
        {narrow && <PreferenceItems />}
        <Menu.Item component={Link} to="/account" leftSection={<IconUser size={16} />}>
          {t("Password and tokens")}
        </Menu.Item>
        <Menu.Item onClick={logOut} leftSection={<IconLogout size={16} />}>
          {t("Log out")}
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
