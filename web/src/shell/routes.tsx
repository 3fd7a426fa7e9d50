import { Button, Container } from "@mantine/core";
import { IconMapOff } from "@tabler/icons-react";
import type { ComponentType } from "react";
import { createBrowserRouter, Link, useRouteError } from "react-router";

import { tenantId } from "../api/client";
import { t } from "../i18n";
import { Empty, Failure, Loading } from "../ui/states";
import { Shell } from "./Shell";

const PAGES: Record<string, () => Promise<{ default: ComponentType }>> = {
  "": () => import("../home/HomePage"),
  flows: () => import("../flows/FlowsPage"),
  "flows/:id": () => import("../editor/EditorPage"),
  runs: () => import("../runs/RunsPage"),
  "runs/:id": () => import("../runs/RunPage"),
  "runs/batches/:id": () => import("../batches/BatchPage"),
  schedules: () => import("../schedules/SchedulesPage"),
  "schedules/:id": () => import("../schedules/SchedulePage"),
  tables: () => import("../tables/TablesPage"),
  "tables/:id": () => import("../tables/TablePage"),
  sql: () => import("../tables/SqlPage"),
  connect: () => import("../connect/ConnectPage"),
  files: () => import("../files/FilesPage"),
  credentials: () => import("../credentials/CredentialsPage"),
  "credentials/:id": () => import("../credentials/CredentialPage"),
  variables: () => import("../variables/VariablesPage"),
  agents: () => import("../agents/AgentsPage"),
  users: () => import("../users/UsersPage"),
  account: () => import("../users/AccountPage"),
};

function Broken() {
  return (
    <Container size="sm" py="xl">
      <Failure error={useRouteError()} retry={() => location.reload()} />
    </Container>
  );
}

function Nowhere() {
  return (
    <Empty
      icon={IconMapOff}
      title={t("There is no such page")}
      action={
        <Button component={Link} to="/">
          {t("Home")}
        </Button>
      }
    >
      {t("Check the address, or start from the home page.")}
    </Empty>
  );
}

const pages = Object.entries(PAGES).map(([path, load]) => ({
  path,
  lazy: async () => ({ Component: (await load()).default }),
  ErrorBoundary: Broken,
}));

export const router = createBrowserRouter(
  [
    {
      Component: Shell,
      HydrateFallback: Loading,
      ErrorBoundary: Broken,
      children: [...pages, { path: "*", Component: Nowhere }],
    },
  ],
  { basename: tenantId ? `/t/${tenantId}` : "/" },
);
