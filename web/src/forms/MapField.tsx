import { Group, TextInput } from "@mantine/core";

import { isMap } from "../api/editing";
import { isScalar, scalarText } from "../api/exact";
import { t } from "../i18n";
import { useDrafted } from "./drafted";
import { type FieldProps, useForm } from "./form";
import { AddButton, Frame, RemoveButton } from "./Frame";
import { JsonInput } from "./FreeField";
import { resolved, typed } from "./schema";

type Pair = [string, unknown];

/** Names of the user's own, each with a value. */
export function MapField(field: FieldProps) {
  const { name, schema, value, onChange } = field;
  const { readOnly, root } = useForm();
  const [pairs, setPairs] = useDrafted<Pair[]>(value, () => (isMap(value) ? Object.entries(value) : []));
  const each = typeof schema.additionalProperties === "object" ? resolved(schema.additionalProperties, root) : {};
  const [example] = isMap(schema.examples?.[0]) ? Object.entries(schema.examples[0]) : [];
  const repeats = (among: Pair[], place: number) => among.findIndex(([key]) => key === among[place]?.[0]) < place;
  function change(next: Pair[]) {
    const named = next.filter(([key], place) => key !== "" && !repeats(next, place));
    const map = named.length ? Object.fromEntries(named) : undefined;
    setPairs(next, map);
    onChange(map);
  }
  const set = (place: number, pair: Pair) => change(pairs.map((old, at) => (at === place ? pair : old)));
  const add = (
    <AddButton label={t("Add to {{name}}", { name })} onClick={() => setPairs([...pairs, ["", ""]], value)} />
  );
  return (
    <Frame field={field} action={add}>
      {pairs.map(([key, item], place) => {
        const label = t("{{name}}: value {{number}}", { name, number: place + 1 });
        return (
          <Group key={place} gap={6} wrap="nowrap">
            <TextInput
              aria-label={t("{{name}}: name {{number}}", { name, number: place + 1 })}
              w="40%"
              readOnly={readOnly}
              placeholder={example?.[0] ?? t("Name")}
              error={key !== "" && repeats(pairs, place) && t("Repeated, so left out.")}
              value={key}
              onChange={({ target }) => set(place, [target.value, item])}
            />
            {isScalar(item) ? (
              <TextInput
                aria-label={label}
                flex={1}
                readOnly={readOnly}
                placeholder={scalarText(example?.[1])}
                value={scalarText(item)}
                onChange={({ target }) => set(place, [key, typed(target.value, each, item)])}
              />
            ) : (
              <JsonInput name={label} value={item} onChange={(next) => set(place, [key, next ?? ""])} />
            )}
            <RemoveButton name={key || label} onClick={() => change(pairs.filter((_pair, at) => at !== place))} />
          </Group>
        );
      })}
    </Frame>
  );
}
