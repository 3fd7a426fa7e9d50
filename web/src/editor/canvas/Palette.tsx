import { Box, Button, Text, UnstyledButton } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import { useState } from "react";

import { useKinds } from "../../api/kinds";
import { pickFiles } from "../../files/uploads";
import { KindIcon } from "../../graph/KindIcon";
import { kindLook } from "../../graph/kinds";
import { t } from "../../i18n";
import { SearchField } from "../../ui/controls";
import { sayFailed } from "../../ui/feedback";
import { folded } from "../../ui/format";
import { Loaded } from "../../ui/states";
import classes from "../editor.module.css";
import { useAdd } from "./actions";
import { useAddFiles } from "./fileNodes";
import type { KindInfo } from "./wiring";

export const DRAGGED_KIND = "application/x-comporta-kind";

/** The many sources come last, so that the few others need no scrolling. */
const GROUPS = [
  ["load", t("Destination")],
  ["transform", t("Transformations")],
  ["extract", t("Sources")],
] as const;

function matching(kinds: KindInfo[], search: string) {
  const has = (text: string) => folded(text).includes(folded(search.trim()));
  const named = kinds.filter((kind) => has(`${kindLook(kind.name).label} ${kind.name}`));
  return named.length ? named : kinds.filter((kind) => has(kind.summary));
}

export function Palette() {
  const kinds = useKinds();
  const add = useAdd();
  const addFiles = useAddFiles();
  const [search, setSearch] = useState("");
  const found = matching(kinds.data?.nodes ?? [], search);
  return (
    <section className={classes.palette} aria-label={t("Kinds of node")}>
      <SearchField
        size="xs"
        m="xs"
        mb={0}
        label={t("Search nodes")}
        value={search}
        onChange={setSearch}
        onKeyDown={({ key }) => {
          const first = GROUPS.flatMap(([group]) => found.filter((kind) => kind.group === group))[0];
          if (key === "Enter" && search && first) add(first);
        }}
      />
      <Box px={6} pb="xs" flex={1} style={{ overflow: "hidden auto" }}>
        <Loaded query={kinds}>
          {() =>
            found.length ? (
              GROUPS.map(([group, title]) => (
                <KindGroup key={group} title={title} kinds={found.filter((kind) => kind.group === group)} add={add} />
              ))
            ) : (
              <Text size="xs" c="dimmed" p="xs">
                {t("No kind of node matches. Try another word.")}
              </Text>
            )
          }
        </Loaded>
      </Box>
      <Button
        size="xs"
        variant="default"
        m="xs"
        flex="none"
        leftSection={<IconUpload size={16} />}
        disabled={!kinds.data}
        onClick={() => pickFiles(true).then(addFiles).catch(sayFailed)}
      >
        {t("Add from a file")}
      </Button>
    </section>
  );
}

function KindGroup({ title, kinds, add }: { title: string; kinds: KindInfo[]; add: (kind: KindInfo) => void }) {
  if (!kinds.length) return null;
  return (
    <div role="group" aria-label={title}>
      <Text size="xs" fw={600} c="dimmed" px={6} pt="sm" pb={4}>
        {title}
      </Text>
      {kinds.map((kind) => (
        <UnstyledButton
          key={kind.name}
          className={classes.kind}
          aria-label={t("Add {{kind}}", { kind: kindLook(kind.name).label })}
          title={`${kind.name}\n${kind.summary}`}
          draggable
          onDragStart={(event) => event.dataTransfer.setData(DRAGGED_KIND, kind.name)}
          onClick={() => add(kind)}
        >
          <KindIcon kind={kind.name} size={22} />
          {kindLook(kind.name).label}
        </UnstyledButton>
      ))}
    </div>
  );
}
