/** Uploading, with its checks, its questions and its progress. Nothing is sent before the checks and questions. */
import { Button, Group, Progress, Stack, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";

import { failedAs, refusal, sending } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { chosen, sayDone } from "../ui/feedback";
import { byteSize, fromNow } from "../ui/format";
import { unnamed } from "../ui/remedies";
import { latestFiles, putFile, type UploadedFile } from "./calls";
import { formatsDiffer } from "./formats";
import { named } from "./names";

/** Opens the browser's dialog. Gives no file if it is closed. */
export function pickFiles(multiple = false): Promise<File[]> {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple });
  return new Promise((resolve) => {
    input.onchange = input.oncancel = () => resolve([...(input.files ?? [])]);
    input.click();
  });
}

/** Throws for the first file that the server would refuse by its size. */
export async function checkSizes(files: File[]) {
  const { maxBytes } = await latestFiles();
  for (const { name, size } of files) {
    if (!size) throw refusal(t("{{name}} is empty.", { name }), t("Save or copy it again."));
    if (size > maxBytes)
      throw refusal(
        t("{{name}} is larger than the limit of {{limit}}.", { name, limit: byteSize(maxBytes) }),
        t("Nothing was sent. Zip it, or ask whoever runs the server to raise COMPORTA_UPLOAD_LIMIT."),
      );
  }
}

/** Uploads a file under its own name, and gives the tenant's file of that name. Nothing, if the user cancels. */
export async function upload(file: File): Promise<UploadedFile | undefined> {
  const old = named((await latestFiles()).files, file.name);
  if (!old)
    return send(file, file.name, false).catch((error: unknown) => {
      if (!failedAs(error, "conflict")) throw error;
      throw refusal(error.problem.cause, t("Upload it again to choose which one stays."));
    });
  const title = t("There is a file called {{name}} already", { name: old.name });
  const answer = await chosen(title, <Stakes old={old} file={file} />, [
    { value: "keep", label: t("Keep the old one"), variant: "default" },
    { value: "replace", label: t("Replace it"), color: "red" },
  ]);
  return answer === "replace" ? send(file, old.name, true) : answer && old;
}

/** Has the user choose a file, which takes the place and the name of an uploaded one. */
export async function replace({ name }: UploadedFile) {
  const [file] = await pickFiles();
  if (!file) return;
  if (formatsDiffer(name, file.name))
    throw refusal(
      t("{{other}} is not of the format of {{name}}.", { other: file.name, name }),
      t("Save it in that format, or upload it as a new file."),
    );
  await checkSizes([file]);
  const old = named((await latestFiles()).files, name);
  const title = t("Replace {{name}} with {{other}}?", { name, other: file.name });
  const choices = [{ value: "replace", label: t("Replace it"), color: "red" }];
  if (!old || (await chosen(title, <Stakes old={old} file={file} />, choices))) await send(file, name, Boolean(old));
}

function Stakes({ old, file }: { old: UploadedFile; file: File }) {
  const flows = useResourceMap("flow");
  const readers = old.flowIds.map((id) => flows.get(id)?.body.nome ?? unnamed(["flow", id])).join(", ");
  const facts = { size: byteSize(old.size), when: fromNow(old.uploadedWhen), other: byteSize(file.size) };
  return (
    <Stack gap="xs">
      <Text size="sm">
        {t("The old file has {{size}} and was uploaded {{when}}. The new one has {{other}}.", facts)}{" "}
        {t("A replaced file cannot be brought back.")}
      </Text>
      <Text size="sm" fw={500} className="prose">
        {readers
          ? t("These flows will read the new one from their next run: {{readers}}.", { readers })
          : t("No saved flow reads it.")}
      </Text>
    </Stack>
  );
}

async function send(file: File, name: string, replacing: boolean) {
  const stop = new AbortController();
  const notice = (sent: number) => ({
    title: t("Uploading {{name}}", { name }),
    message: <Sent bytes={sent} of={file.size} onCancel={() => stop.abort()} />,
  });
  const id = notifications.show({ ...notice(0), autoClose: false, allowClose: false, priority: 1 });
  const onProgress = (sent: number) => notifications.update({ id, ...notice(sent) });
  const askToStay = (event: Event) => event.preventDefault();
  addEventListener("beforeunload", askToStay);
  try {
    const kept = await putFile(name, replacing, sending(file, onProgress, stop.signal));
    if (replacing) sayDone(t("{{name}} was replaced.", { name }));
    return kept;
  } catch (error) {
    if (stop.signal.aborted) return undefined;
    throw error;
  } finally {
    removeEventListener("beforeunload", askToStay);
    notifications.hide(id);
  }
}

/** Once all is sent, the server keeps the file, so it is too late to cancel. */
function Sent({ bytes, of, onCancel }: { bytes: number; of: number; onCancel: () => void }) {
  return (
    <Group gap="sm" wrap="nowrap" mt={4}>
      <Progress flex={1} value={(100 * bytes) / of} animated={bytes >= of} aria-label={t("Sent so far")} />
      <Text size="xs">{`${byteSize(bytes)} / ${byteSize(of)}`}</Text>
      <Button size="compact-xs" variant="default" disabled={bytes >= of} onClick={onCancel}>
        {t("Cancel")}
      </Button>
    </Group>
  );
}
