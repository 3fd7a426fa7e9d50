/** A file node's `Path`: typed, or chosen among the tenant's uploaded files. */
import { Autocomplete, Button, Group, Text } from "@mantine/core";
import { IconReplace, IconUpload } from "@tabler/icons-react";

import { scalarText } from "../../api/exact";
import { type UploadedFile, useFiles } from "../../files/calls";
import { FILE_KINDS } from "../../files/formats";
import { fileAt, namesAnUpload, pathOf } from "../../files/names";
import { checkSizes, pickFiles, replace, upload } from "../../files/uploads";
import { type FieldProps, useForm } from "../../forms/form";
import { Frame } from "../../forms/Frame";
import { placeholderOf } from "../../forms/scalars";
import type { Schema } from "../../forms/schema";
import { t } from "../../i18n";
import { sayFailed } from "../../ui/feedback";
import { byteSize } from "../../ui/format";
import { Remarks } from "../../ui/remarks";
import { When } from "../../ui/When";
import { useEditorStore } from "../store";

/** A kind's schema, in which the `Path` of one that reads uploaded files asks for this field. */
export function withPicker(kind: string, schema: Schema): Schema {
  if (!FILE_KINDS.includes(kind)) return schema;
  return { ...schema, properties: { ...schema.properties, Path: { ...schema.properties?.Path, "x-editor": "file" } } };
}

export function PathOption(field: FieldProps) {
  const store = useEditorStore();
  const { readOnly } = useForm();
  const { data } = useFiles();
  const path = scalarText(field.value);
  const file = data && fileAt(data.files, path);
  async function uploadOne() {
    const { selected, editNode } = store.getState();
    const files = await pickFiles();
    await checkSizes(files);
    const kept = files[0] && (await upload(files[0]));
    // Not `field.onChange`, which would take back what was edited during the upload.
    if (kept) editNode(selected ?? "", (node) => void (node.options = { ...node.options, Path: pathOf(kept.name) }));
  }
  return (
    <Frame field={field}>
      <Autocomplete
        aria-label={field.name}
        readOnly={readOnly}
        spellCheck={false}
        placeholder={data?.files.length ? t("Choose or type") : placeholderOf(field.schema)}
        data={data?.files.map(({ name }) => pathOf(name))}
        limit={100}
        filter={file && (({ options, limit }) => options.slice(0, limit))}
        value={path}
        onChange={(next) => field.onChange(next || undefined)}
      />
      {file && <Facts file={file} />}
      {data && !file && namesAnUpload(path) && (
        <Remarks findings={[{ severity: "warning", message: t("No uploaded file has this name.") }]} />
      )}
      {!readOnly && (
        <Group gap="xs">
          <Button
            size="xs"
            variant={path ? "default" : "light"}
            leftSection={<IconUpload size={16} />}
            onClick={() => uploadOne().catch(sayFailed)}
          >
            {t("Upload a file")}
          </Button>
          {file && (
            <Button
              size="xs"
              variant="default"
              leftSection={<IconReplace size={16} />}
              onClick={() => replace(file).catch(sayFailed)}
            >
              {t("Replace the file")}
            </Button>
          )}
          <Text size="xs" c="dimmed">
            {data && t("Up to {{limit}}", { limit: byteSize(data.maxBytes) })}
          </Text>
        </Group>
      )}
    </Frame>
  );
}

function Facts({ file }: { file: UploadedFile }) {
  return (
    <Text size="xs" c="dimmed">
      {`${byteSize(file.size)} · `}
      <When at={file.uploadedWhen} />
      {file.uploadedBy && ` · ${file.uploadedBy}`}
    </Text>
  );
}
