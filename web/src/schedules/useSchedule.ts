/** A schedule that is being edited: its body, what lint says of it, and saving it. */
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { produce } from "immer";
import { useState } from "react";
import { useNavigate } from "react-router";

import type { ScheduleBody } from "../api/bodies";
import { api, call, failedAs } from "../api/client";
import { same } from "../api/editing";
import { type Resource, saveResources } from "../api/resources";
import { t } from "../i18n";
import { saveEdit } from "../saving/edits";
import { carriedOver } from "../saving/rules";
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
    mutationFn: (sent: ScheduleBody) => saveEdit("schedule", base, sent),
    onSuccess(saved, sent) {
      sayDone(t("The schedule was saved."));
      void refreshSchedules();
      if (saved.id !== base?.id) return navigate(`/schedules/${saved.id}`, { replace: true, state: SETTLED });
      setBase(saved);
      setBody((now) => carriedOver("schedule", sent, now, saved.body));
    },
  });
  const edit: Form["edit"] = (change) => setBody((now) => produce(now, (draft) => void change(draft)));
  const form: Form = { body, edit, findings: linted.data ?? [], readOnly };
  return { form, settled, dirty, save };
}
