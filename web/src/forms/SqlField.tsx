import { useResourceMap } from "../api/resources";
import { useReach } from "../editor/node/reach";
import { CodeField, type CodeProps } from "./CodeField";
import { useSourceTables } from "./learning";

/** Inside the editor: a query for a credential's database. Without a node, it has the variables that reach all. */
export function SqlField({ credentialId, nodeId, ...code }: CodeProps & { credentialId?: number; nodeId?: string }) {
  const credential = useResourceMap("credential").get(credentialId ?? 0);
  const { tables, ...learning } = useSourceTables(credential);
  const { variables } = useReach(nodeId);
  const database = credential?.body.type.replace(/^postgres$/, "postgresql");
  return <CodeField {...code} language="sql" words={{ variables, tables, database }} learning={learning} />;
}
