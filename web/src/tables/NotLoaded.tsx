import { Button, Paper } from "@mantine/core";
import { IconTableImport } from "@tabler/icons-react";
import { Link } from "react-router";

import { t } from "../i18n";
import { Empty } from "../ui/states";
import { useWriters } from "./queries";

export function NotLoaded({ id, title = t("This table has not been loaded yet") }: { id: number; title?: string }) {
  const writer = useWriters(id).data?.[0];
  const action = (
    <Button component={Link} to={writer ? `/flows/${writer.flowId}` : "/flows"} variant="default">
      {writer ? t("Open the flow") : t("Go to the flows")}
    </Button>
  );
  return (
    <Paper>
      <Empty icon={IconTableImport} title={title} action={action}>
        {writer ? t("Run its flow to bring rows.") : t("Choose it as a flow's destination, then run that flow.")}
      </Empty>
    </Paper>
  );
}
