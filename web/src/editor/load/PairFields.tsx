import { Button, Group, Radio, SimpleGrid, Stack } from "@mantine/core";

import type { LoadType, WriteMode } from "../../api/bodies";
import { EXTRACTIONS, MODES } from "../../flows/loads";
import { t } from "../../i18n";
import { plainMessage } from "../../ui/Message";
import { useEditor } from "../store";
import classes from "./Load.module.css";
import { type Choices, defaultsOf, modeOf, refusalOf } from "./pairs";

export function PairFields({ choices, simulate }: { choices: Choices; simulate: (mode?: WriteMode) => void }) {
  const { body, edit, readOnly } = useEditor((state) => state);
  const mode = modeOf(choices, body);
  const chooseExtraction = (loadType: LoadType) => {
    simulate();
    edit((flow) => {
      flow.load_type = loadType;
      if (flow.write_mode && refusalOf(choices, loadType, flow.write_mode)) delete flow.write_mode;
      if (loadType !== "Incremental") delete flow.lookback;
    });
  };
  const chooseMode = (chosen: WriteMode) => {
    simulate();
    edit((flow) => {
      if (defaultsOf(choices, flow.load_type).every((each) => each === chosen)) delete flow.write_mode;
      else flow.write_mode = chosen;
    });
  };
  return (
    <>
      <Radio.Group
        label={t("Extraction")}
        description={t("How much a run asks of the source.")}
        value={body.load_type}
        onChange={(value) => readOnly || chooseExtraction(value as LoadType)}
        readOnly={readOnly}
      >
        <SimpleGrid cols={3} spacing="xs" mt={6}>
          {Object.entries(EXTRACTIONS).map(([value, { label, about }]) => (
            <Radio key={value} className={classes.choice} value={value} label={label} description={about} />
          ))}
        </SimpleGrid>
      </Radio.Group>
      <Radio.Group
        label={t("Write mode")}
        description={t("What a run does to the rows that the table already has.")}
        value={mode}
        onChange={(value) => readOnly || chooseMode(value as WriteMode)}
        readOnly={readOnly}
      >
        <Stack gap={6} mt={6}>
          {(Object.keys(MODES) as WriteMode[]).map((each) => {
            const refusal = refusalOf(choices, body.load_type, each);
            const { label, about } = MODES[each];
            return (
              <Group key={each} className={classes.choice} wrap="nowrap" gap="xs" align="flex-start">
                <Radio
                  flex={1}
                  value={each}
                  label={label}
                  disabled={!!refusal}
                  aria-describedby={`about-${each}`}
                  description={<span id={`about-${each}`}>{refusal ? plainMessage(refusal, "refusal") : about}</span>}
                />
                {refusal && (
                  <Button
                    size="compact-xs"
                    variant="subtle"
                    aria-label={t("See why: {{mode}}", { mode: label })}
                    aria-describedby={`about-${each}`}
                    onClick={() => simulate(each)}
                  >
                    {t("See why")}
                  </Button>
                )}
              </Group>
            );
          })}
        </Stack>
      </Radio.Group>
    </>
  );
}
