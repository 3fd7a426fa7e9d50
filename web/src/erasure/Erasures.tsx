import { Badge, Button, Table } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { api, call } from "../api/client";
import { t } from "../i18n";
import { ACTIONS_HEADING, DataTable } from "../ui/DataTable";
import { confirmed } from "../ui/feedback";
import { count } from "../ui/format";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import { When } from "../ui/When";

const HEADINGS = [
  { text: t("Erasure") },
  { text: t("Columns") },
  { text: t("Rows"), end: true },
  { text: t("User") },
  ACTIONS_HEADING,
];

/** A table's erasures, without their values. */
export function Erasures({ id }: { id: number }) {
  const list = useQuery({
    queryKey: ["table", id, "erasures"],
    queryFn: () => call(api.GET("/tables/{table_id}/erasures", { params: { path: { table_id: id } } })),
  });
  const lift = useAction({
    async mutationFn(erasure_id: number) {
      const consequence = t("Later loads bring its rows again, if the source has them.");
      if (!(await confirmed(t("Lift erasure {{id}}?", { id: erasure_id }), consequence, t("Lift")))) return;
      await call(
        api.DELETE("/tables/{table_id}/erasures/{erasure_id}", { params: { path: { table_id: id, erasure_id } } }),
      );
      await list.refetch();
    },
  });
  return (
    <>
      <Failure error={list.error ?? lift.error} />
      {Boolean(list.data?.length) && (
        <DataTable headings={HEADINGS} aria-label={t("Earlier erasures")}>
          {list.data?.map((each) => (
            <Table.Tr key={each.id}>
              <Table.Td>
                {each.id} · <When at={each.erasedWhen} />{" "}
                {!each.finished && <Badge color="red">{t("Cut short: repeat it")}</Badge>}
              </Table.Td>
              <Table.Td className="prose">{each.columns.join(", ")}</Table.Td>
              <Table.Td ta="right">{count(each.rows)}</Table.Td>
              <Table.Td>{each.erasedBy ?? "–"}</Table.Td>
              <Table.Td>
                <Button
                  variant="default"
                  size="compact-xs"
                  disabled={lift.isPending}
                  onClick={() => lift.mutate(each.id)}
                >
                  {t("Lift")}
                </Button>
              </Table.Td>
            </Table.Tr>
          ))}
        </DataTable>
      )}
    </>
  );
}
