import { Button, Menu, Text } from "@mantine/core";
import { IconCalendarTime } from "@tabler/icons-react";
import { Link } from "react-router";

import { t } from "../i18n";
import { When } from "../ui/When";
import { useSchedulesOf } from "./calls";

/** The schedules that run a flow, by its id or by a tag. */
export function FlowSchedules({ id }: { id: number }) {
  const schedules = useSchedulesOf(id);
  if (!schedules?.length) return null;
  return (
    <Menu position="bottom-start" shadow="md" width={320}>
      <Menu.Target>
        <Button
          variant="subtle"
          color="gray"
          size="compact-sm"
          flex="none"
          leftSection={<IconCalendarTime size={15} />}
        >
          {t("Schedules: {{n}}", { n: schedules.length })}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {schedules.map(({ id, nome, ativo, nextWhen, timezone, flows }) => (
          <Menu.Item key={id} component={Link} to={`/schedules/${id}`}>
            {nome}
            <Text size="xs" c="dimmed">
              {flows.map(({ context, tag }, index) => (
                <span key={index}>
                  {[context, tag && t("by the tag {{tag}}", { tag })].filter(Boolean).map((each) => `${each} · `)}
                </span>
              ))}
              {ativo ? <When at={nextWhen} zone={timezone} /> : t("Paused")}
            </Text>
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
