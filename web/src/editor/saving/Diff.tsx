import { Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { api, call } from "../../api/client";
import { t } from "../../i18n";
import { Loaded } from "../../ui/states";
import classes from "../editor.module.css";
import { useEditor } from "../store";

export function Diff({
  label,
  before,
  after,
  height,
}: {
  label: string;
  before: object;
  after: object;
  height: string;
}) {
  const id = useEditor((state) => state.saved.id);
  const body = { before: { ...before }, after: { ...after } };
  const diff = useQuery({
    queryKey: ["diff", id, body],
    queryFn: () => call(api.POST("/flows/{flow_id}/diff", { params: { path: { flow_id: id } }, body })),
    gcTime: 5000,
  });
  return (
    <section aria-label={label} style={{ minWidth: 0 }}>
      <Text size="sm" fw={600} mb={4}>
        {label}
      </Text>
      <Loaded query={diff}>
        {(lines) =>
          lines.length ? (
            <div className={classes.diff} style={{ maxHeight: height }} tabIndex={0}>
              {lines.map((line, index) => (
                <div key={index} data-sign={line[0]}>
                  {line[0] === "@" ? "⋯" : line}
                </div>
              ))}
            </div>
          ) : (
            <Text size="sm" c="dimmed">
              {t("Nothing differs.")}
            </Text>
          )
        }
      </Loaded>
    </section>
  );
}
