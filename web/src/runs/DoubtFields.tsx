import { Checkbox } from "@mantine/core";

import { t } from "../i18n";

/** A box for each doubt that a run may accept. `value` is the accepted codes. */
export function DoubtFields(props: { offered: string[]; value: string[]; onChange: (codes: string[]) => void }) {
  const { offered, value, onChange } = props;
  return [...new Set([...offered, ...value])]
    .sort()
    .map((code) => (
      <Checkbox
        key={code}
        color="red"
        label={t("Accept the doubt {{code}} in this run", { code })}
        checked={value.includes(code)}
        onChange={({ target }) => onChange(target.checked ? [...value, code] : value.filter((each) => each !== code))}
      />
    ));
}
