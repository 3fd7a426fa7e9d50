import { Button, Menu } from "@mantine/core";
import { IconChecks, IconChevronDown } from "@tabler/icons-react";
import { lazy, Suspense, useState } from "react";

import { tableIdsOf } from "../api/bodies";
import { useResources } from "../api/resources";
import { t } from "../i18n";

const RunDialog = lazy(async () => ({ default: (await import("../runs/RunDialog")).RunDialog }));

/** Each flow answers for its own share of a table, so of several the user chooses one. */
export function VerifyButton({ id }: { id: number }) {
  const writers = useResources("flow").data?.filter(({ body }) => tableIdsOf(body).includes(id)) ?? [];
  const [chosen, choose] = useState<number>();
  const [first, second] = writers;
  const flow = writers.find((each) => each.id === chosen);
  if (!first) return null;
  const look = { variant: "default", leftSection: <IconChecks size={16} />, children: t("Verify") };
  return (
    <>
      {second ? (
        <Menu position="bottom-end" shadow="md">
          <Menu.Target>
            <Button {...look} rightSection={<IconChevronDown size={14} />} />
          </Menu.Target>
          <Menu.Dropdown mah={320} maw="90vw" style={{ overflow: "auto" }}>
            <Menu.Label>{t("The rows that this flow loads:")}</Menu.Label>
            {writers.map((each) => (
              <Menu.Item key={each.id} onClick={() => choose(each.id)}>
                {each.body.nome}
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      ) : (
        <Button {...look} onClick={() => choose(first.id)} />
      )}
      <Suspense>{flow && <RunDialog flow={flow} action="verify" onClose={() => choose(undefined)} />}</Suspense>
    </>
  );
}
