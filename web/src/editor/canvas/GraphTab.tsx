import { Box, Flex, Tabs } from "@mantine/core";
import { IconChevronDown, IconChevronUp, IconEye, IconListCheck } from "@tabler/icons-react";
import { ReactFlowProvider } from "@xyflow/react";
import { useState } from "react";

import { t } from "../../i18n";
import { IconButton } from "../../ui/IconButton";
import { Failure } from "../../ui/states";
import { FindingCount, FindingList, NoFindings } from "../Findings";
import { PreviewPanel } from "../node/PreviewPanel";
import { useEditor, useMasked } from "../store";
import { Canvas } from "./Canvas";
import { Inspector } from "./Inspector";
import { Palette } from "./Palette";
import { Resizable } from "./Resizable";

export function GraphTab() {
  const readOnly = useEditor((state) => state.readOnly);
  const masked = useMasked();
  return (
    <ReactFlowProvider>
      <Flex h="100%">
        <Flex direction="column" flex={1} miw={0}>
          <Flex flex={1} mih={0}>
            {!readOnly && <Palette />}
            <Box flex={1} miw={0}>
              <Canvas />
            </Box>
          </Flex>
          {!masked && <BottomPanel />}
        </Flex>
        <Inspector />
      </Flex>
    </ReactFlowProvider>
  );
}

function BottomPanel() {
  const findings = useEditor((state) => state.findings);
  const failure = useEditor((state) => state.lintFailure);
  const [tab, setTab] = useState("preview");
  const [open, setOpen] = useState(false);
  function show(chosen: string | null) {
    setTab(chosen ?? tab);
    setOpen(true);
  }
  return (
    <Resizable edge="top" label={t("Preview and problems")} size={280} least={140} collapsed={!open}>
      <Tabs
        value={open ? tab : null}
        onChange={show}
        flex={1}
        mih={0}
        display="flex"
        style={{ flexDirection: "column" }}
      >
        <Box pos="relative">
          <Tabs.List px="xs" h={38}>
            <Tabs.Tab value="preview" leftSection={<IconEye size={16} />}>
              {t("Preview")}
            </Tabs.Tab>
            <Tabs.Tab
              value="problems"
              leftSection={<IconListCheck size={16} />}
              rightSection={findings.length > 0 && <FindingCount findings={findings} />}
            >
              {t("Problems")}
            </Tabs.Tab>
          </Tabs.List>
          <IconButton
            pos="absolute"
            top={4}
            right={8}
            icon={open ? IconChevronDown : IconChevronUp}
            label={open ? t("Collapse the panel") : t("Expand the panel")}
            onClick={() => setOpen(!open)}
          />
        </Box>
        <Tabs.Panel value="preview" flex={1} mih={0} p="xs" style={{ overflow: "auto" }}>
          <PreviewPanel />
        </Tabs.Panel>
        <Tabs.Panel value="problems" flex={1} mih={0} p="xs" style={{ overflow: "auto" }}>
          {failure ? (
            <Failure error={failure} />
          ) : findings.length ? (
            <FindingList findings={findings} />
          ) : (
            <NoFindings />
          )}
        </Tabs.Panel>
      </Tabs>
    </Resizable>
  );
}
