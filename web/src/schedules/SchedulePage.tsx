import { Alert, Badge, Button, Fieldset, Grid, Menu, Stack } from "@mantine/core";
import { IconAlertTriangle, IconCalendarOff, IconPlayerPlay, IconTrash } from "@tabler/icons-react";
import { Link, useLocation, useNavigate, useParams, useSearchParams } from "react-router";

import type { ScheduleBody } from "../api/bodies";
import { removeResource, type Resource, useResources } from "../api/resources";
import { t } from "../i18n";
import { useKept } from "../saving/edits";
import { RemovedNote } from "../saving/RemovedNote";
import { ApprovalButton } from "../ui/Approval";
import { ActionsMenu } from "../ui/controls";
import { removalConfirmed, sayFailed } from "../ui/feedback";
import { LeaveWarning, SETTLED } from "../ui/LeaveWarning";
import { Page } from "../ui/Page";
import { Empty, Failure, Loaded } from "../ui/states";
import { useAction } from "../ui/useAction";
import { AlertsCard } from "./AlertsCard";
import { fire, refreshSchedules, useScheduleStates } from "./calls";
import { ComingCard } from "./ComingCard";
import { newSchedule } from "./entries";
import { FiringsCard } from "./FiringsCard";
import { FlowsCard } from "./FlowsCard";
import { GeneralCard } from "./GeneralCard";
import { TriggersCard } from "./TriggersCard";
import { useSchedule } from "./useSchedule";

export default function SchedulePage() {
  const { id } = useParams();
  const [asked] = useSearchParams();
  // Many flows would not fit in an address.
  const { state } = useLocation();
  const schedules = useResources("schedule");
  const stored = useKept(schedules.data, Number(id));
  const flows = useResources("flow");
  if (id === "new")
    return (
      <Loaded query={flows}>
        {(all) => {
          const ids = new Set<number>(state?.flows ?? [Number(asked.get("flow"))]);
          const chosen = all.filter(({ id }) => ids.has(id) || asked.get("flow") === "all");
          return <Editor first={newSchedule(chosen, asked.get("context"))} />;
        }}
      </Loaded>
    );
  return (
    <Loaded query={schedules}>
      {() => (stored ? <Editor key={id} first={stored.body} stored={stored} /> : <Missing />)}
    </Loaded>
  );
}

function Missing() {
  return (
    <Empty
      icon={IconCalendarOff}
      title={t("There is no such schedule")}
      action={
        <Button component={Link} to="/schedules">
          {t("Schedules")}
        </Button>
      }
    >
      {t("It may have been removed. Look for it in the list.")}
    </Empty>
  );
}

function Editor({ first, stored }: { first: ScheduleBody; stored?: Resource<"schedule"> }) {
  const { form, settled, dirty, save } = useSchedule(first, stored);
  const state = useScheduleStates().data?.find((each) => each.id === stored?.id);
  return (
    <Page
      title={stored?.body.nome ?? t("New schedule")}
      back={{ to: "/schedules", label: t("Schedules") }}
      badge={dirty && stored && <Badge color="yellow">{t("Not saved")}</Badge>}
      actions={
        !form.readOnly && (
          <>
            {stored && <ApprovalButton kind="schedule" id={stored.id} />}
            {stored && <Actions stored={stored} dirty={dirty} />}
            <Button type="submit" form="schedule" disabled={stored && !dirty} loading={save.isPending}>
              {t("Save")}
            </Button>
          </>
        )
      }
    >
      <LeaveWarning when={dirty} />
      <RemovedNote kind="schedule" id={stored?.id} />
      <Failure error={save.error} />
      {state?.pollFailure && (
        <Alert color="red" icon={<IconAlertTriangle />} title={t("Its query fails")} className="prose">
          {state.pollFailure}
        </Alert>
      )}
      <Grid>
        <Grid.Col span={{ base: 12, md: 8 }}>
          <form
            id="schedule"
            onSubmit={(event) => {
              event.preventDefault();
              save.mutate(form.body);
            }}
          >
            <Fieldset variant="unstyled" disabled={form.readOnly} miw={0}>
              <Stack>
                <GeneralCard {...form} />
                <TriggersCard {...form} />
                <FlowsCard {...form} />
                <AlertsCard {...form} stored={stored} />
              </Stack>
            </Fieldset>
          </form>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Stack>
            <ComingCard saved={stored?.body} edited={form.body} settled={settled} />
            {stored && <FiringsCard id={stored.id} />}
          </Stack>
        </Grid.Col>
      </Grid>
    </Page>
  );
}

function Actions({ stored: { id, body }, dirty }: { stored: Resource<"schedule">; dirty: boolean }) {
  const navigate = useNavigate();
  const run = useAction({ mutationFn: () => fire(id), onError: sayFailed });
  async function remove() {
    const consequence = t("Its flows will no longer run at its times. The flows and their runs stay.");
    if (!(await removalConfirmed(body.nome, consequence))) return;
    await removeResource("schedule", id);
    await navigate("/schedules", { replace: true, state: SETTLED });
    await refreshSchedules();
  }
  return (
    <>
      <ActionsMenu of={body.nome}>
        <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={() => remove().catch(sayFailed)}>
          {t("Remove")}
        </Menu.Item>
      </ActionsMenu>
      <Button
        variant="default"
        leftSection={<IconPlayerPlay size={16} />}
        disabled={dirty}
        title={dirty ? t("Save it first.") : undefined}
        loading={run.isPending}
        onClick={() => run.mutate()}
      >
        {t("Run now")}
      </Button>
    </>
  );
}
