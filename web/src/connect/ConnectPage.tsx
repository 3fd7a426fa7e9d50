import { Alert, Button, SimpleGrid, Text } from "@mantine/core";
import { IconInfoCircle, IconKey } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Api, call } from "../api/client";
import { t } from "../i18n";
import { useMay, useMe } from "../shell/session";
import { Card } from "../ui/controls";
import { Page } from "../ui/Page";
import { Copyable } from "../ui/ShownOnce";
import { Loaded } from "../ui/states";
import { TokenForm } from "../users/TokenForm";
import { addressesOf } from "./addresses";
import { ENDPOINT, Off, TurnOff } from "./EndpointSwitch";

export default function ConnectPage() {
  const endpoint = useQuery({ queryKey: ENDPOINT, queryFn: () => call(api.GET("/sql-endpoint")) });
  return (
    <Page
      title={t("Connect a tool")}
      about={t("BI tools read the tenant's tables as a read-only PostgreSQL database.")}
      actions={endpoint.data?.port && endpoint.data.maySwitch && <TurnOff />}
    >
      <Loaded query={endpoint}>
        {(found) => (found.port ? <On endpoint={found} /> : <Off maySwitch={found.maySwitch} />)}
      </Loaded>
    </Page>
  );
}

function On({ endpoint }: { endpoint: Api["SqlEndpoint"] }) {
  const { port, database, offersTls, needsTls, localOnly } = endpoint;
  const user = useMe().name;
  const isViewer = !useMay("editor");
  const [issuing, setIssuing] = useState(false);
  const { host, server, psql, jdbc, odbc, withPassword } = addressesOf(endpoint, location.hostname, user);
  const tools = {
    "Power BI": [
      t("Choose Get data, then PostgreSQL database. The server is {{server}}. Log in on the Database tab.", { server }),
      offersTls
        ? t("Windows must trust the server's certificate.")
        : t("In the data source's settings, turn off encrypted connections."),
    ],
    Metabase: [
      t("In the admin settings, add a database of the type PostgreSQL, with the values above."),
      offersTls && t("Turn SSL on."),
    ],
    Superset: [t("Under Database connections, add PostgreSQL, with the values above."), offersTls && t("Turn SSL on.")],
    Excel: [
      t("Install PostgreSQL's ODBC driver. Choose Data, Get Data, From ODBC, and give the ODBC connection string."),
    ],
  };
  const token = (
    <Button size="xs" flex="none" leftSection={<IconKey size={14} />} onClick={() => setIssuing(true)}>
      {t("Make a token for a tool")}
    </Button>
  );
  return (
    <>
      {localOnly && (
        <Alert color="yellow" icon={<IconInfoCircle />} py="xs">
          {t(
            "Only tools on the server's own machine can connect. For others, whoever runs the server must give it a public address and a certificate.",
          )}
        </Alert>
      )}
      <Card
        title={t("Connection")}
        about={t("The password is your own or, better, a token: it can be revoked by itself.")}
        action={token}
      >
        <SimpleGrid cols={{ base: 2, md: 4 }}>
          <Copyable label={t("Host")} text={host} />
          <Copyable label={t("Port")} text={String(port)} />
          <Copyable label={t("Database")} text={database} />
          <Copyable label={t("User")} text={user} />
        </SimpleGrid>
        <Text size="sm">
          {!offersTls
            ? t("TLS is off: nothing that is sent is encrypted.")
            : needsTls
              ? t("TLS is on, and required from other machines.")
              : t("TLS is on.")}{" "}
          {isViewer
            ? t("A tool sees what you see here.")
            : t("With your password a tool sees every row. To have access rules hold, give it a viewer's login.")}
        </Text>
        <Copyable label="psql" text={psql} />
        <Copyable label={t("JDBC URL")} text={jdbc} />
        <Copyable label={t("ODBC connection string")} text={odbc} />
      </Card>
      <SimpleGrid cols={{ base: 1, sm: 2, lg: 4 }}>
        {Object.entries(tools).map(([name, steps]) => (
          <Card key={name} title={name}>
            <Text size="sm">{steps.filter(Boolean).join(" ")}</Text>
          </Card>
        ))}
      </SimpleGrid>
      {issuing && <TokenForm forTool={withPassword} onClose={() => setIssuing(false)} />}
    </>
  );
}
