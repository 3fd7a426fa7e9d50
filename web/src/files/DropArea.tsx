/** Where files from the user's computer can be dropped, and what happens to those dropped elsewhere. */
import { Box, type BoxProps, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { type DragEvent, type ReactNode, useState } from "react";

import { t } from "../i18n";
import { useMay } from "../shell/session";
import { sayFailed, sayWhyNot } from "../ui/feedback";
import classes from "./files.module.css";

function hasFiles({ dataTransfer }: { dataTransfer: DataTransfer | null }) {
  return Boolean(dataTransfer?.types.includes("Files"));
}

interface Props extends BoxProps {
  /** Shown while files are held over it. */
  hint: string;
  onFiles: (files: File[], onScreen: { x: number; y: number }) => Promise<unknown>;
  children: ReactNode;
}

export function DropArea({ hint, onFiles, children, ...box }: Props) {
  const mayEdit = useMay("editor");
  const [over, setOver] = useState(false);
  function onDrop(event: DragEvent) {
    if (!hasFiles(event)) return;
    event.preventDefault();
    setOver(false);
    const { items, files } = event.dataTransfer;
    if (!mayEdit) sayWhyNot(t("Uploading a file takes the editor role."));
    else if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory))
      sayWhyNot(t("A folder cannot be uploaded. Zip it and drop the zip: one node reads all its files."));
    else onFiles([...files], { x: event.clientX, y: event.clientY }).catch(sayFailed);
  }
  return (
    <Box
      {...box}
      pos="relative"
      onDragOver={(event) => setOver(mayEdit && hasFiles(event))}
      onDragLeave={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget as Node | null) || setOver(false)
      }
      onDrop={onDrop}
    >
      {children}
      {over && (
        <div className={classes.over}>
          <Text fw={600}>{hint}</Text>
        </div>
      )}
    </Box>
  );
}

/** Lets files be dropped anywhere on the page, where the browser would otherwise open them in its place. */
export function useStrayDrops() {
  useWindowEvent("dragover", (event) => hasFiles(event) && event.preventDefault());
  useWindowEvent("drop", (event) => {
    if (!hasFiles(event) || event.defaultPrevented) return;
    event.preventDefault();
    sayWhyNot(t("To upload a file, drop it on a flow's canvas or on the Files page."));
  });
}
