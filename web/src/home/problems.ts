/** Where a problem is shown and mended. The server judges what is one. */
import type { Api } from "../api/client";
import { copiesPage } from "../copies/names";
import { t } from "../i18n";
import { runDialog } from "../ui/remedies";

export type Problem = Api["HealthProblem"];

/** The page that tells most about it. */
export function problemPage({ jobId, subjects, remedy }: Problem) {
  const [first] = subjects;
  if (jobId) return `/runs/${jobId}`;
  if (!first) return "/tables";
  if (first.kind === "agent") return "/agents";
  if (remedy.action === "deliver") return copiesPage(first.id);
  // A flow that got no run has only its firing to show.
  const { kind, id } = (first.kind === "flow" && subjects.find((each) => each.kind === "schedule")) || first;
  return `/${kind}s/${id}`;
}

/** The remedy as a link, if the app has a place for it and the user may go on there. */
export function remedyLink(problem: Problem, mayEdit: boolean): [to: string, label: string] | undefined {
  const { action } = problem.remedy;
  const flow = problem.subjects.find((each) => each.kind === "flow");
  if (action === "run" || action === "repair" || action === "verify") {
    if (!mayEdit || !flow) return undefined;
    return [
      runDialog(flow.id, problem.remedy),
      {
        run: problem.code === "history-missing" ? t("Load all days") : t("Run"),
        repair: t("Repair"),
        verify: t("Verify"),
      }[action],
    ];
  }
  const labels: Partial<Record<typeof action, string>> = {
    logs: t("See the run"),
    firings: t("See its firings"),
    deliver: t("See its copies"),
    agent: t("See the agents"),
    tables: t("See the tables' sizes"),
    alerts: problem.subjects.length ? t("See its recipients") : undefined,
  };
  const label = labels[action];
  return label ? [problemPage(problem), label] : undefined;
}
