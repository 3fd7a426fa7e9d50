/** What a save asks when someone else has changed or removed the resource. */
import { Group, Radio, SimpleGrid, Stack, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { useState } from "react";

import { t } from "../i18n";
import { chosen } from "../ui/feedback";
import { DialogButtons } from "../ui/FormModal";
import { Copyable } from "../ui/ShownOnce";
import type { Answer, Answers, Clash } from "./merge";
import { titleOf, valuesOf } from "./words";

interface Props {
  clashes: Clash[];
  author: string;
  onClose: (answers?: Answers) => void;
}

/** Gives nothing if it is cancelled. */
export function askAbout(clashes: Clash[], author: string) {
  return new Promise<Answers | undefined>((resolve) => {
    function close(answers?: Answers) {
      resolve(answers);
      modals.close(id);
    }
    const id = modals.open({
      title: t("Someone else saved while you were editing"),
      size: 820,
      closeOnClickOutside: false,
      onClose: () => resolve(undefined),
      children: <Clashes key={clashes[0]?.id} clashes={clashes} author={author} onClose={close} />,
    });
  });
}

function Clashes({ clashes, author, onClose }: Props) {
  const [answers, setAnswers] = useState<Answers>({});
  return (
    <Stack>
      <Text size="sm" className="prose">
        {t("Your changes and those of {{name}} clash here. Choose what stays. All other changes are kept.", {
          name: author,
        })}
      </Text>
      {clashes.map((clash) => {
        const { mine, theirs } = valuesOf(clash);
        return (
          <Radio.Group
            key={clash.id}
            label={titleOf(clash)}
            className="prose"
            value={answers[clash.id] ?? null}
            onChange={(answer) => setAnswers({ ...answers, [clash.id]: answer as Answer })}
          >
            <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs" mt={4}>
              <Choice answer="mine" label={t("Yours")} value={mine} />
              <Choice answer="theirs" label={t("Theirs")} value={theirs} />
            </SimpleGrid>
            {clash.combines && <Radio mt="xs" value="both" label={t("Keep both changes")} />}
          </Radio.Group>
        );
      })}
      <DialogButtons
        verb={t("Save")}
        busy={false}
        blocked={clashes.some(({ id }) => !answers[id])}
        onPress={() => onClose(answers)}
        onClose={() => onClose()}
      />
    </Stack>
  );
}

function Choice({ answer, label, value }: { answer: Answer; label: string; value: string }) {
  return (
    <Radio.Card value={answer} p="xs" display="flex" style={{ flexDirection: "column", alignItems: "stretch" }}>
      <Group gap="xs">
        <Radio.Indicator size="xs" />
        <Text size="sm" fw={600}>
          {label}
        </Text>
      </Group>
      <Text size="xs" ff="monospace" mt={6} mah={240} style={{ whiteSpace: "pre-wrap", overflow: "auto" }}>
        {value}
      </Text>
    </Radio.Card>
  );
}

/** Tells whether to save it as a new one. `body` is shown, to be copied. */
export async function askToSaveAsNew(name: string, body: object, loss?: string) {
  const about = (
    <Stack gap="sm">
      <Text size="sm">
        {t("Your changes are still here. Save them as a new one, or copy them.")} {loss}
      </Text>
      <Copyable label={t("Your version")} text={JSON.stringify(body, null, 2)} />
    </Stack>
  );
  const title = t("{{name}} was removed while you were editing", { name });
  return Boolean(await chosen(title, about, [{ value: "new", label: t("Save as new") }]));
}
