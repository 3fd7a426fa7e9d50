import { ActionIcon, Badge, Checkbox } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { memo } from "react";
import { Link } from "react-router";

import { tableIdsOf } from "../api/bodies";
import type { Api } from "../api/client";
import type { Resource } from "../api/resources";
import { problemPage } from "../home/problems";
import { t } from "../i18n";
import { caveatWords } from "../runs/Caveats";
import { Links } from "../ui/Links";
import { plainMessage } from "../ui/Message";
import { StatusBadge, STATUSES } from "../ui/StatusBadge";
import { When } from "../ui/When";
import { EXTRACTIONS, MODES } from "./loads";

interface Props {
  flow: Resource<"flow">;
  state: Api["FlowState"] | undefined;
  tables: Map<number, Resource<"table">>;
  desk: string | undefined;
  chosen: boolean;
  onChoose?: (ids: number[], wanted: boolean) => void;
  /** Absent for one who may not run it. */
  onRun?: (id: number) => void;
}

export const FlowCells = memo(function FlowCells({ flow, state, tables, desk, chosen, onChoose, onRun }: Props) {
  const { id, body, managed } = flow;
  const unfinished = managed._state === "inconsistent";
  const modes = state?.modes.map((mode) => MODES[mode].label) ?? [];
  const load = [EXTRACTIONS[body.load_type].label, ...modes].join(" · ");
  return (
    <>
      <td>
        {onChoose && (
          <Checkbox
            size="xs"
            mr="sm"
            mt={2}
            mb={body.tags?.length ? "md" : 0}
            style={{ float: "left" }}
            aria-label={t("Choose {{name}}", { name: body.nome })}
            checked={chosen}
            onChange={({ target }) => onChoose([id], target.checked)}
          />
        )}
        <Link to={`/flows/${id}`} title={body.nome}>
          {body.nome}
        </Link>
        <small>{body.tags?.join(" · ")}</small>
      </td>
      <td>
        <Links to="/tables" items={tableIdsOf(body).flatMap((table) => tables.get(table) ?? [])} />
        <small title={load}>{load}</small>
      </td>
      <td>
        {unfinished ? <Badge color="orange">{t("Unfinished")}</Badge> : managed.deskId ? t("Published") : t("Draft")}
        <small>{desk}</small>
      </td>
      <td>{state && <LastRun state={state} />}</td>
      <td data-end style={{ textOverflow: "clip" }}>
        {onRun && (
          <ActionIcon
            variant="subtle"
            display="flex"
            disabled={unfinished}
            aria-label={t("Run {{name}}", { name: body.nome })}
            title={unfinished ? t("Finish the flow in the editor before running it.") : t("Run")}
            onClick={() => onRun(id)}
          >
            <IconPlayerPlay size={16} />
          </ActionIcon>
        )}
      </td>
    </>
  );
});

function LastRun({ state: { openRun, openStatus, last, problems } }: { state: Api["FlowState"] }) {
  if (openStatus) {
    return (
      <Link to={`/runs/${openRun}`}>
        <StatusBadge status={openStatus} />
      </Link>
    );
  }
  // What went wrong stays in sight, whatever else has gone well since.
  const [problem] = problems;
  if (problem) {
    const { color, icon } = STATUSES[problem.needsPerson ? "failed" : "warning"];
    return (
      <>
        <Link to={problemPage(problem)} title={`${problem.summary}. ${plainMessage(problem, "detail")}`}>
          <Badge color={color} leftSection={icon} style={{ cursor: "inherit" }}>
            {problem.summary}
          </Badge>
        </Link>
        <small>
          <When at={problem.since} />
        </small>
      </>
    );
  }
  if (!last) return <small>{t("Never run")}</small>;
  return (
    <>
      <Link to={`/runs/${last.jobId}`}>
        <StatusBadge status={last.status} />
      </Link>
      <small>
        <When at={last.at} />
        {[...(last.action === "undo" ? [t("Undo")] : []), ...caveatWords(last)].map((word) => ` · ${word}`)}
      </small>
    </>
  );
}
