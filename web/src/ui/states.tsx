/** Loading, empty and failed: each says what to do next. */
import { Alert, Button, Center, Loader, Stack, Text, ThemeIcon } from "@mantine/core";
import { type Icon, IconAlertTriangle } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { type Api, ApiError } from "../api/client";
import { t } from "../i18n";
import { Message, plainMessage } from "./Message";

export function Loading({ children }: { children?: ReactNode }) {
  return (
    <Center p="xl" role="status">
      <Stack align="center" gap="xs">
        <Loader size="sm" />
        <Text c="dimmed" size="sm">
          {children ?? t("Loading…")}
        </Text>
      </Stack>
    </Center>
  );
}

export function Empty(props: { icon: Icon; title: string; children: ReactNode; action?: ReactNode }) {
  return (
    <Stack align="center" gap="xs" py={40} px="md" ta="center">
      <ThemeIcon size={48} radius="xl" variant="light">
        <props.icon size={26} stroke={1.5} />
      </ThemeIcon>
      <Text fw={600}>{props.title}</Text>
      <Text c="dimmed" size="sm" maw={460}>
        {props.children}
      </Text>
      {props.action}
    </Stack>
  );
}

/** Any error, as the server words its own. */
export function problemOf(error: unknown): Pick<Api["Problem"], "cause" | "advice" | "marks"> {
  if (error instanceof ApiError) return error.problem;
  return { cause: String(error), advice: t("Reload the page. If it happens again, report it.") };
}

/** For where only strings fit. */
export function worded(error: unknown): { cause: string; advice: string } {
  return { cause: plainMessage(problemOf(error), "cause"), advice: plainMessage(problemOf(error), "advice") };
}

/** Nothing, if there is no error. */
export function Failure({ error, retry, children }: { error: unknown; retry?: () => unknown; children?: ReactNode }) {
  if (!error) return null;
  const problem = problemOf(error);
  return (
    <Alert color="red" icon={<IconAlertTriangle />}>
      <Stack gap={6} align="flex-start">
        <Text size="sm" fw={500} className="prose">
          <Message of={problem} field="cause" links="aside" />
        </Text>
        {problem.advice && (
          <Text size="sm" className="prose">
            <Message of={problem} field="advice" links="aside" asIs />
          </Text>
        )}
        {retry && (
          <Button size="xs" variant="default" onClick={() => retry()}>
            {t("Try again")}
          </Button>
        )}
        {children}
      </Stack>
    </Alert>
  );
}

/** Shows a query's data once it has come. If a refresh fails, that is said above what came before. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  return (
    <>
      <Failure error={query.error} retry={query.refetch} />
      {query.data === undefined ? query.error ? null : <Loading /> : children(query.data)}
    </>
  );
}
