import { Button, Paper } from "@mantine/core";
import { IconPlugOff } from "@tabler/icons-react";

import { api, call } from "../api/client";
import { queries } from "../api/queries";
import { t } from "../i18n";
import { confirmed, sayFailed } from "../ui/feedback";
import { Empty } from "../ui/states";
import { useAction } from "../ui/useAction";

export const ENDPOINT = ["sql-endpoint"];

function useSwitch() {
  return useAction({
    mutationFn: (on: boolean) => call(api.PUT("/sql-endpoint", { body: { on } })),
    onSuccess: (endpoint) => queries.setQueryData(ENDPOINT, endpoint),
    onError: sayFailed,
  });
}

export function Off({ maySwitch }: { maySwitch: boolean }) {
  const turn = useSwitch();
  const action = maySwitch && (
    <Button loading={turn.isPending} onClick={() => turn.mutate(true)}>
      {t("Turn it on")}
    </Button>
  );
  return (
    <Paper>
      <Empty icon={IconPlugOff} title={t("The SQL endpoint is off")} action={action}>
        {maySwitch
          ? t("It opens one more port on this server, where users log in as they do here and can only read.")
          : t("Whoever runs the server can turn it on, and so can an admin of all its tenants.")}
      </Empty>
    </Paper>
  );
}

export function TurnOff() {
  const turn = useSwitch();
  async function ask() {
    const consequence = t("Every tool that reads this server's tables loses its connection.");
    if (await confirmed(t("Turn the SQL endpoint off?"), consequence, t("Turn it off"))) turn.mutate(false);
  }
  return (
    <Button variant="subtle" color="red" loading={turn.isPending} onClick={ask}>
      {t("Turn it off")}
    </Button>
  );
}
