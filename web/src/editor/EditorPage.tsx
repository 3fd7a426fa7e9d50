import { Box, Button, Container, Group, Tabs, Text, Tooltip } from "@mantine/core";
import { IconAlertTriangle, IconInfoCircle, IconSitemapOff } from "@tabler/icons-react";
import { memo, useEffect, useState } from "react";
import { Link, useParams, useSearchParams } from "react-router";

import { MaskedFlow } from "../access/withheld";
import { type Resource, useResources } from "../api/resources";
import { t } from "../i18n";
import { useKept } from "../saving/edits";
import { REMOVED, useIsRemoved } from "../saving/RemovedNote";
import { useMay } from "../shell/session";
import { LeaveWarning } from "../ui/LeaveWarning";
import { Empty, Failure, Loading, worded } from "../ui/states";
import { GraphTab } from "./canvas/GraphTab";
import classes from "./editor.module.css";
import { FindingCount } from "./Findings";
import { Header } from "./Header";
import { LoadSection } from "./load/LoadSection";
import { FlowSettings } from "./settings/FlowSettings";
import { EditorContext, editorStore, isUnsaved, useEditor, useEditorStore, useMasked } from "./store";
import { type Tab, tabOf, TABS, useTab } from "./tabs";
import { useFollowing, useLinting } from "./upkeep";
import { applyTyped, YamlTab } from "./YamlTab";

export default function EditorPage() {
  const id = Number(useParams().id);
  const flows = useResources("flow");
  const flow = useKept(flows.data, id);
  if (flow) return <Editor key={id} latest={flow} />;
  if (flows.isFetching) return <Loading />;
  return (
    <Container size="sm" py="xl">
      {flows.error ? (
        <Failure error={flows.error} retry={flows.refetch} />
      ) : (
        <Empty
          icon={IconSitemapOff}
          title={t("This flow cannot be opened")}
          action={
            <Button component={Link} to="/flows">
              {t("Flows")}
            </Button>
          }
        >
          {t("It was removed, or it is another user's draft. Ask them to publish it, or to add you to its owners.")}
        </Empty>
      )}
    </Container>
  );
}

function Editor({ latest }: { latest: Resource<"flow"> }) {
  const mayEdit = useMay("editor");
  const [store] = useState(() => editorStore(latest, !mayEdit));
  useEffect(() => store.setState({ readOnly: !mayEdit }), [store, mayEdit]);
  const node = useSearchParams()[0].get("node");
  useEffect(() => {
    if (node) store.setState({ selected: node });
  }, [store, node]);
  return (
    <EditorContext value={store}>
      <Frame latest={latest} />
    </EditorContext>
  );
}

function Frame({ latest }: { latest: Resource<"flow"> }) {
  const store = useEditorStore();
  const [tab, setTab] = useTab();
  useFollowing(latest);
  // Typed YAML is applied on the way out; if it cannot be, its tab stays open and says why.
  const go = async (next: string | null) => (await applyTyped(store)) && setTab(next as Tab);
  return (
    <Tabs className={classes.editor} value={tab} onChange={go}>
      <LeaveWarning when={() => isUnsaved(store.getState())} />
      <Header />
      <TabBar />
      <Tabs.Panel value={tab} flex={1} mih={0} style={{ overflow: "auto" }}>
        <Section tab={tab} />
      </Tabs.Panel>
    </Tabs>
  );
}

const Section = memo(function Section({ tab }: { tab: Tab }) {
  const masked = useMasked();
  if (tab === "graph") return <GraphTab />;
  if (tab === "yaml" && !masked) return <YamlTab />;
  return (
    <Box p={{ base: "sm", sm: "lg" }} maw={1500} mx="auto">
      {tab === "yaml" ? <MaskedFlow /> : tab === "load" ? <LoadSection /> : <FlowSettings />}
    </Box>
  );
});

function TabBar() {
  const findings = useEditor((state) => state.findings);
  const removed = useIsRemoved(
    "flow",
    useEditor((state) => state.saved.id),
  );
  const linted = useLinting();
  const failure = !removed && linted;
  const readOnly = useEditor((state) => state.readOnly);
  const shared = useEditor((state) => Boolean(state.saved.managed.deskId));
  const notice = readOnly
    ? t("You can look at this flow. Changing it takes the editor role.")
    : removed
      ? REMOVED
      : shared && t("This flow is published: what you save counts from its next run. To try things first, clone it.");
  return (
    <Box pos="relative" bg="var(--mantine-color-body)">
      <Tabs.List px="xs">
        {Object.entries(TABS).map(([tab, label]) => {
          const own = findings.filter((finding) => tabOf(finding) === tab);
          return (
            <Tabs.Tab key={tab} value={tab} h={38} rightSection={own.length > 0 && <FindingCount findings={own} />}>
              {label}
            </Tabs.Tab>
          );
        })}
      </Tabs.List>
      <Group className={classes.notice} gap={6} wrap="nowrap" c={failure ? "red" : "dimmed"} role="status">
        {failure ? <IconAlertTriangle size={15} /> : notice && <IconInfoCircle size={15} />}
        <Tooltip label={worded(failure).advice} disabled={!failure}>
          <Text size="xs" truncate>
            {failure ? t("The flow could not be checked: {{cause}}", { cause: worded(failure).cause }) : notice}
          </Text>
        </Tooltip>
      </Group>
    </Box>
  );
}
