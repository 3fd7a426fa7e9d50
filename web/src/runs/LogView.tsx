import { Button, Group, Stack, Switch, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useVirtualizer } from "@tanstack/react-virtual";
import { useDeferredValue, useLayoutEffect, useMemo, useRef, useState } from "react";

import { t } from "../i18n";
import { useTenant } from "../shell/session";
import { SearchField } from "../ui/controls";
import { count } from "../ui/format";
import type { LogRow } from "./log";
import classes from "./LogView.module.css";

const ROW_HEIGHT = 20;

/** Only the lines in view are drawn. */
export function LogView({ rows, live, name }: { rows: LogRow[]; live: boolean; name: string }) {
  const { timezone } = useTenant();
  const clock = useMemo(() => new Intl.DateTimeFormat("sv", { timeStyle: "medium", timeZone: timezone }), [timezone]);
  const [search, setSearch] = useState("");
  const [follows, setFollows] = useState(true);
  const sought = useDeferredValue(search.toLowerCase());
  const found = useMemo(
    () => (sought ? rows.filter((row) => row.text.toLowerCase().includes(sought)) : rows),
    [rows, sought],
  );
  const frame = useRef<HTMLDivElement>(null);
  const view = useVirtualizer({
    count: found.length,
    getScrollElement: () => frame.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });
  useLayoutEffect(() => {
    if (follows) frame.current?.scrollTo({ top: frame.current.scrollHeight });
  }, [follows, found]);
  const shown = view.getVirtualItems();
  const top = useRef(0);
  const scrolled = ({ scrollTop, scrollHeight, clientHeight }: HTMLElement) => {
    // New lines move the end away too; only a move upwards is the reader's.
    if (scrollHeight - scrollTop - clientHeight < ROW_HEIGHT / 2) setFollows(true);
    else if (scrollTop < top.current) setFollows(false);
    top.current = scrollTop;
  };
  return (
    <Stack gap="xs">
      <Group gap="sm">
        <SearchField size="xs" w={260} label={t("Search the log")} value={search} onChange={setSearch} />
        <Text size="xs" c="dimmed" flex={1}>
          {t("Lines: {{shown}} of {{all}}", { shown: count(found.length), all: count(rows.length) })}
        </Text>
        {live && (
          <Switch
            size="xs"
            label={t("Follow the end")}
            checked={follows}
            onChange={(event) => setFollows(event.target.checked)}
          />
        )}
        <Button
          size="xs"
          variant="default"
          leftSection={<IconDownload size={14} />}
          onClick={() => download(rows, name)}
        >
          {t("Download the log")}
        </Button>
      </Group>
      <div
        ref={frame}
        className={classes.frame}
        tabIndex={0}
        role="region"
        aria-label={t("Lines of the log")}
        onScroll={(event) => scrolled(event.currentTarget)}
      >
        <div style={{ height: found.length * ROW_HEIGHT, paddingTop: shown[0]?.start }}>
          {shown.map(({ index }) => {
            const { at, text } = found[index] ?? {};
            return (
              <div key={index} className={classes.row}>
                <time dateTime={at}>{at && clock.format(new Date(at))}</time>
                {text}
              </div>
            );
          })}
        </div>
        {!found.length && (
          <Text size="sm" c="dimmed" px="sm" ff="text">
            {rows.length
              ? t("No line has this text. Try a shorter one.")
              : t("Nothing is logged yet. Lines appear here as the run goes.")}
          </Text>
        )}
      </div>
    </Stack>
  );
}

function download(rows: LogRow[], name: string) {
  const text = rows.map(({ at, text }) => `${at ? `${at} ` : ""}${text}\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
