/** A schedule that is being edited: its body, what lint says of it, and saving it. */
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { produce } from "immer";
import { useState } from "react";
import { useNavigate } from "react-router";

import type { ScheduleBody } from "../api/bodies";
import { api, call, failedAs } from "../api/client";
import { merged, same } from "../api/editing";
import { createResource, type Resource, resourceOf, saveResources } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { sayDone } from "../ui/feedback";
import { SETTLED } from "../ui/LeaveWarning";
import type { Remark } from "../ui/remarks";
import { useAction } from "../ui/useAction";
import { refreshSchedules } from "./calls";

/** What the parts of the schedule's form share. */
export interface Form {
  body: ScheduleBody;
  edit: (change: (body: ScheduleBody) => void) => void;
  findings: Remark[];
  readOnly: boolean;
}

async function lint(body: ScheduleBody, stored?: Resource<"schedule">) {
  const params = { path: { kind: "schedule" as const } };
  const id = stored?.id ?? (await call(api.GET("/last-id/{kind}", { params }))).id + 1;
  // A name that is yet to be typed would hide all the other findings.
  const named = { ...body, nome: body.nome || "-" };
  try {
    return (await saveResources([{ kind: "schedule", id, body: named, version: stored?.version ?? null }], true))
      .findings;
  } catch (error) {
    if (failedAs(error, "invalid")) return error.problem.findings ?? [];
    throw error;
  }
}

export function useSchedule(first: ScheduleBody, stored?: Resource<"schedule">) {
  const navigate = useNavigate();
  const readOnly = !useMay("editor");
  const [base, setBase] = useState(stored);
  const [start] = useState(first);
  const [body, setBody] = useState(start);
  const dirty = !same(body, base?.body ?? start);
  if (!dirty && stored && base && stored.version > base.version) {
    setBase(stored);
    setBody(stored.body);
  }
  const [settled] = useDebouncedValue(body, 600);
  const linted = useQuery({
    queryKey: ["schedule-lint", settled, stored?.version],
    queryFn: () => lint(settled, stored),
    enabled: !readOnly,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 0,
  });
  const save = useAction({
    async mutationFn(sent: ScheduleBody) {
      if (!base) return createResource("schedule", sent);
      const { resources } = await saveResources([{ kind: "schedule", id: base.id, body: sent, version: base.version }]);
      return resources.map(resourceOf<"schedule">)[0] ?? base;
    },
    onSuccess(saved, sent) {
      sayDone(t("The schedule was saved."));
      void refreshSchedules();
      if (!base) return navigate(`/schedules/${saved.id}`, { replace: true, state: SETTLED });
      setBase(saved);
      setBody((now) => (now === sent ? saved.body : now));
    },
  });
  const merge = (theirs: ScheduleBody) => merged(base?.body, body, theirs);
  function rebase(edited: ScheduleBody, theirs: Resource<"schedule">) {
    setBody(edited);
    setBase(theirs);
    save.reset();
  }
  const edit: Form["edit"] = (change) => setBody((now) => produce(now, (draft) => void change(draft)));
  const form: Form = { body, edit, findings: linted.data ?? [], readOnly };
  return { form, settled, dirty, save, merge, rebase };
}
