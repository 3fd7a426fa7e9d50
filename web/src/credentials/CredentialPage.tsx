import { Alert, Anchor, Button, Grid, Stack, Text } from "@mantine/core";
import {
  IconCheck,
  IconChecklist,
  IconKeyOff,
  IconListSearch,
  IconPlugConnected,
  IconTrash,
} from "@tabler/icons-react";
import { useState } from "react";
import { Link, useNavigate, useParams, useSearchParams } from "react-router";

import type { CredentialBody } from "../api/bodies";
import { ApiError } from "../api/client";
import { useKinds } from "../api/kinds";
import { removeResource, type Resource, useResources } from "../api/resources";
import { t } from "../i18n";
import { useKept } from "../saving/edits";
import { RemovedNote } from "../saving/RemovedNote";
import { useMay } from "../shell/session";
import { ApprovalButton } from "../ui/Approval";
import { Card } from "../ui/controls";
import { removeAsking, sayDone, sayFailed } from "../ui/feedback";
import { LeaveWarning, SETTLED } from "../ui/LeaveWarning";
import { Page } from "../ui/Page";
import { Empty, Failure, Loaded } from "../ui/states";
import { useAction } from "../ui/useAction";
import { Connection, Use } from "./CredentialFields";
import { Discovery } from "./Discovery";
import { tryCredential, useDraft, useDropsSecret } from "./draft";
import { SourceCheck } from "./SourceCheck";
import { useCredentialTypes, useDependents } from "./usage";

export default function CredentialPage() {
  const { id } = useParams();
  const kinds = useKinds();
  const credentials = useResources("credential");
  // A new credential keeps its form, and whatever is typed next, when it gets its address.
  const [made, setMade] = useState<number>();
  const stored = useKept(credentials.data, Number(id));
  if (kinds.data && credentials.data && (stored || id === "new"))
    return <Form key={String(made) === id ? "new" : id} stored={stored} onMade={setMade} />;
  return (
    <Page title={t("Credential")} back={{ to: "/credentials", label: t("Credentials") }}>
      <Loaded<unknown> query={kinds.data ? credentials : kinds}>
        {() => (
          <Empty icon={IconKeyOff} title={t("There is no such credential")}>
            {t("It may have been removed. Choose another from the list.")}
          </Empty>
        )}
      </Loaded>
    </Page>
  );
}

function Form({ stored, onMade }: { stored?: Resource<"credential">; onMade: (id: number) => void }) {
  const navigate = useNavigate();
  const [search] = useSearchParams();
  const mayEdit = useMay("editor");
  const blank = { nome: "", key: "", type: search.get("type") || "postgresql", config: {} };
  const { base, body, setBody, dirty, save } = useDraft(stored, blank);
  const unsaved = dirty || !base;
  const drops = useDropsSecret(base, body, mayEdit && dirty);
  const type = useCredentialTypes().typeOf(body);
  const dependentsOf = useDependents();
  const dependents = base ? dependentsOf(base) : [];
  const [discovering, setDiscovering] = useState(mayEdit && search.has("discover"));
  const [checking, setChecking] = useState(false);
  const test = useAction({ mutationFn: (tried: CredentialBody) => tryCredential(base?.id, tried), gcTime: 0 });
  // A test tells of the values that it was made with.
  const tested = test.variables === body ? test : undefined;
  function saveIt(toDiscover: boolean) {
    test.reset();
    save.mutate(
      { ifItConnects: toDiscover },
      {
        onSuccess({ id }) {
          sayDone(t("The credential was saved."));
          setDiscovering(toDiscover);
          if (id === base?.id) return;
          onMade(id);
          void navigate(`/credentials/${id}`, { replace: true, state: SETTLED });
        },
      },
    );
  }
  function testIt() {
    save.reset();
    test.mutate(body);
  }
  async function remove({ id, body }: Resource<"credential">) {
    const consequence = t("Its stored password is removed with it.");
    const send = (force: boolean) => removeResource("credential", id, force);
    if (await removeAsking(body.nome, consequence, send)) void navigate("/credentials", { state: SETTLED });
  }
  const error = save.error ?? tested?.error;
  const findings = error instanceof ApiError ? error.problem.findings : [];
  const own = findings.filter(({ ref }) => ref[0] === "credential");
  const fields = { body, isNew: !base, readOnly: !mayEdit || save.isPending, findings: own, onChange: setBody };
  const actions = mayEdit && (
    <>
      {base && <ApprovalButton kind="credential" id={base.id} />}
      {base && (
        <Button
          variant="subtle"
          color="red"
          leftSection={<IconTrash size={16} />}
          onClick={() => remove(base).catch(sayFailed)}
        >
          {t("Remove")}
        </Button>
      )}
      {type?.database && (
        <Button variant="default" leftSection={<IconChecklist size={16} />} onClick={() => setChecking(true)}>
          {t("Check the server")}
        </Button>
      )}
      {type?.database && (
        <Button
          variant={dependents.length || unsaved ? "default" : "filled"}
          leftSection={<IconListSearch size={16} />}
          disabled={save.isPending}
          onClick={() => (unsaved ? saveIt(true) : setDiscovering(true))}
        >
          {unsaved ? t("Save and discover") : t("Discover tables")}
        </Button>
      )}
      <Button
        variant="default"
        leftSection={<IconPlugConnected size={16} />}
        loading={test.isPending}
        disabled={save.isPending}
        onClick={testIt}
      >
        {t("Test")}
      </Button>
      <Button loading={save.isPending} disabled={!dirty} onClick={() => saveIt(false)}>
        {t("Save")}
      </Button>
    </>
  );
  return (
    <Page
      title={base?.body.nome ?? t("New credential")}
      about={mayEdit && dirty ? t("Not saved yet. A test saves nothing.") : type?.title}
      back={{ to: "/credentials", label: t("Credentials") }}
      actions={actions}
    >
      <LeaveWarning when={dirty} />
      <RemovedNote kind="credential" id={base?.id} />
      <Failure error={error} />
      {tested?.data && (
        <Alert color="green" icon={<IconCheck />} title={t("The connection works")}>
          {tested.data.server}
          {tested.data.isolation && <div>{tested.data.isolation}</div>}
        </Alert>
      )}
      <Grid>
        <Grid.Col span={{ base: 12, md: 7 }}>
          <Connection {...fields} drops={drops} />
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 5 }}>
          <Stack>
            <Use {...fields} />
            {base && <UsedBy dependents={dependents} isDatabase={type?.database} />}
          </Stack>
        </Grid.Col>
      </Grid>
      {checking && <SourceCheck id={base?.id} body={body} onClose={() => setChecking(false)} />}
      {base && discovering && <Discovery credential={base} onClose={() => setDiscovering(false)} />}
    </Page>
  );
}

function UsedBy({ dependents, isDatabase }: { dependents: { to: string; name: string }[]; isDatabase?: boolean }) {
  return (
    <Card title={t("Used by")}>
      <Stack gap={4} mah={240} align="flex-start" style={{ overflow: "auto" }}>
        {dependents.map(({ to, name }) => (
          <Anchor key={to} component={Link} to={to} size="sm">
            {name}
          </Anchor>
        ))}
        {!dependents.length && (
          <Text c="dimmed" size="sm">
            {isDatabase
              ? t("Nothing yet. Discover its tables, or choose it in a flow's node.")
              : t("Nothing yet. Choose it in a flow's node.")}
          </Text>
        )}
      </Stack>
    </Card>
  );
}
