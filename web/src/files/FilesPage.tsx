import { Anchor, Button, Group, Paper, Table, Text } from "@mantine/core";
import { IconDownload, IconFiles, IconReplace, IconSearch, IconTrash, IconUpload } from "@tabler/icons-react";
import { Fragment, useState } from "react";
import { Link } from "react-router";

import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { SearchField } from "../ui/controls";
import { ACTIONS_HEADING, DataTable } from "../ui/DataTable";
import { removeAsking, sayFailed } from "../ui/feedback";
import { byteSize, folded } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Page } from "../ui/Page";
import { unnamed } from "../ui/remedies";
import { Empty, Loaded } from "../ui/states";
import { When } from "../ui/When";
import { download, removeFile, type UploadedFile, useFiles } from "./calls";
import { DropArea } from "./DropArea";
import { checkSizes, pickFiles, replace, upload } from "./uploads";

const HEADINGS = [
  { text: t("Name") },
  { text: t("Size"), width: 110, end: true },
  { text: t("Uploaded"), width: 150 },
  { text: t("Uploaded by"), width: "16%" },
  { text: t("Read by"), width: "24%" },
  { ...ACTIONS_HEADING, width: 128 },
];

/** A cancel stops those that are still to go. */
async function uploadAll(files: File[]) {
  await checkSizes(files);
  for (const file of files) if (!(await upload(file))) return;
}

function remove({ name }: UploadedFile) {
  const consequence = t("It cannot be brought back. The rows that it loaded stay in their tables.");
  return removeAsking(name, consequence, (force) => removeFile(name, force));
}

export default function FilesPage() {
  const query = useFiles();
  const [search, setSearch] = useState("");
  const { files = [], maxBytes } = query.data ?? {};
  const found = files.filter(({ name }) => folded(name).includes(folded(search.trim())));
  const add = useMay("editor") && (
    <Button leftSection={<IconUpload size={16} />} onClick={() => pickFiles(true).then(uploadAll).catch(sayFailed)}>
      {t("Upload files")}
    </Button>
  );
  return (
    <DropArea mih="100dvh" hint={t("Drop to upload")} onFiles={uploadAll}>
      <Page
        title={t("Files")}
        about={
          maxBytes &&
          t("Flows read these as upload://NAME. A file may have up to {{limit}}.", { limit: byteSize(maxBytes) })
        }
        actions={add}
      >
        {files.length > 0 && <SearchField w={320} value={search} onChange={setSearch} />}
        <Loaded query={query}>
          {() => (
            <Paper style={{ overflow: "auto" }}>
              {!files.length ? (
                <Empty icon={IconFiles} title={t("No files yet")}>
                  {t("An editor drops one here, or on a flow's canvas, which also makes the node that reads it.")}
                </Empty>
              ) : !found.length ? (
                <Empty icon={IconSearch} title={t("No file matches")}>
                  {t("Nothing matches. Try fewer letters.")}
                </Empty>
              ) : (
                <DataTable headings={HEADINGS} layout="fixed" miw={860}>
                  {found.map((file) => (
                    <Row key={file.name} file={file} />
                  ))}
                </DataTable>
              )}
            </Paper>
          )}
        </Loaded>
      </Page>
    </DropArea>
  );
}

function Row({ file }: { file: UploadedFile }) {
  const { name } = file;
  return (
    <Table.Tr>
      <Table.Td fw={500} className="prose">
        {name}
      </Table.Td>
      <Table.Td ta="right">{byteSize(file.size)}</Table.Td>
      <Table.Td>
        <When at={file.uploadedWhen} />
      </Table.Td>
      <Table.Td className="prose">{file.uploadedBy ?? "–"}</Table.Td>
      <Table.Td className="prose">{file.flowIds.length ? <Readers ids={file.flowIds} /> : "–"}</Table.Td>
      <Table.Td>
        {useMay("editor") && (
          <Group gap={4} wrap="nowrap">
            <IconButton
              label={t("Replace {{name}}", { name })}
              icon={IconReplace}
              onClick={() => replace(file).catch(sayFailed)}
            />
            <IconButton label={t("Download {{name}}", { name })} icon={IconDownload} onClick={() => download(name)} />
            <IconButton
              label={t("Remove {{name}}", { name })}
              icon={IconTrash}
              onClick={() => remove(file).catch(sayFailed)}
            />
          </Group>
        )}
      </Table.Td>
    </Table.Tr>
  );
}

/** Another user's draft goes by its id. */
function Readers({ ids }: { ids: number[] }) {
  const flows = useResourceMap("flow");
  return ids.map((id, place) => (
    <Fragment key={id}>
      {place > 0 && ", "}
      {flows.has(id) ? (
        <Anchor component={Link} to={`/flows/${id}`} size="sm">
          {flows.get(id)?.body.nome}
        </Anchor>
      ) : (
        <Text span size="sm" c="dimmed">
          {unnamed(["flow", id])}
        </Text>
      )}
    </Fragment>
  ));
}
