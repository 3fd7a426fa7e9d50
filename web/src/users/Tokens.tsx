import { Badge, Table } from "@mantine/core";
import { IconKey, IconTrash } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";

import { api, type Api, call } from "../api/client";
import { t } from "../i18n";
import { ACTIONS_HEADING, DataTable } from "../ui/DataTable";
import { confirmed, sayFailed } from "../ui/feedback";
import { IconButton } from "../ui/IconButton";
import { Empty, Loaded } from "../ui/states";
import { useAction } from "../ui/useAction";
import { When } from "../ui/When";
import { refreshAccess, ROLE_NAMES } from "./calls";

const USER = { text: t("User") };
const HEADINGS = [
  { text: t("Name") },
  USER,
  { text: t("Role") },
  { text: t("Issued") },
  { text: t("Last used") },
  { text: t("Expires") },
  ACTIONS_HEADING,
];

async function revoke({ id, name }: Api["ApiToken"]) {
  const consequence = t("It stops working at once, and so do the tokens that were made with it.");
  if (await confirmed(t("Revoke {{name}}?", { name }), consequence, t("Revoke")))
    await call(api.DELETE("/tokens/{token_id}", { params: { path: { token_id: id } } }));
}

/** Those of one user, or everyone's. */
export function Tokens({ of }: { of?: number }) {
  const tokens = useQuery({
    queryKey: ["access", "tokens"],
    queryFn: () => call(api.GET("/tokens")),
    select: (all) => all.filter(({ userId }) => !of || userId === of),
  });
  const revoking = useAction({ mutationFn: revoke, onSuccess: refreshAccess, onError: sayFailed });
  return (
    <Loaded query={tokens}>
      {(all) =>
        all.length ? (
          <DataTable headings={of ? HEADINGS.filter((each) => each !== USER) : HEADINGS}>
            {all.map((token) => (
              <Table.Tr key={token.id}>
                <Table.Td fw={600} className="prose">
                  {token.name}
                </Table.Td>
                {!of && <Table.Td>{token.user}</Table.Td>}
                <Table.Td>{ROLE_NAMES[token.role]}</Table.Td>
                <Table.Td>
                  <When at={token.createdWhen} />
                </Table.Td>
                <Table.Td>{token.lastUsedWhen ? <When at={token.lastUsedWhen} /> : t("Never")}</Table.Td>
                <Table.Td>
                  {!token.expiresWhen ? (
                    t("Never")
                  ) : Date.parse(token.expiresWhen) < Date.now() ? (
                    <Badge color="gray">{t("Expired")}</Badge>
                  ) : (
                    <When at={token.expiresWhen} />
                  )}
                </Table.Td>
                <Table.Td>
                  <IconButton
                    label={t("Revoke {{name}}", { name: token.name })}
                    icon={IconTrash}
                    onClick={() => revoking.mutate(token)}
                  />
                </Table.Td>
              </Table.Tr>
            ))}
          </DataTable>
        ) : (
          <Empty icon={IconKey} title={t("No API tokens")}>
            {of
              ? t("Make one to use the command line or the API without your password.")
              : t("Each user makes their own, under 'Password and tokens' in the menu under their name.")}
          </Empty>
        )
      }
    </Loaded>
  );
}
