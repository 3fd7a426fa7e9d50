import { Button, type ButtonProps, Group, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { notifications } from "@mantine/notifications";
import type { ReactNode } from "react";

import { ApiError, codesOf, failedAs } from "../api/client";
import { t } from "../i18n";
import { Message } from "./Message";
import { problemOf } from "./states";

/** For a notice that stays until it is closed. In the corner it would cover a form's Save button. */
export const LASTING = { autoClose: false, position: "bottom-center" } as const;

export function sayDone(message: string) {
  notifications.show({ message, color: "green" });
}

export function sayWhyNot(message: string) {
  notifications.show({ message, color: "yellow", autoClose: 8000 });
}

/** For work that was done, with something that must be read. */
export function sayDoneBut(title: string, message: ReactNode) {
  notifications.show({ title, message, color: "yellow", ...LASTING });
}

function causeOf(error: unknown) {
  return <Message of={problemOf(error)} field="cause" />;
}

/** For a failure that has no form to stand in. */
export function sayFailed(error: unknown) {
  const message = <Message of={problemOf(error)} field="advice" asIs />;
  notifications.show({ title: causeOf(error), message, color: "red", ...LASTING });
}

/** Asks before something that is hard to take back. */
export function confirmed(title: string, consequence: ReactNode, verb: string): Promise<boolean> {
  return new Promise((resolve) =>
    modals.openConfirmModal({
      title,
      children: (
        <Text size="sm" className="prose">
          {consequence}
        </Text>
      ),
      labels: { confirm: verb, cancel: t("Cancel") },
      confirmProps: { color: "red" },
      onConfirm: () => resolve(true),
      onClose: () => resolve(false),
    }),
  );
}

type Choice<T> = Pick<ButtonProps, "variant" | "color"> & { value: T; label: string };

/** Asks a question that has a button for each answer. Gives nothing if it is cancelled. */
export function chosen<T extends string>(title: string, about: ReactNode, choices: Choice<T>[]) {
  return new Promise<T | undefined>((resolve) => {
    function answer(value?: T) {
      resolve(value);
      modals.close(id);
    }
    const id = modals.open({
      title: <span className="prose">{title}</span>,
      onClose: () => resolve(undefined),
      children: (
        <>
          {about}
          <Group justify="flex-end" gap="xs" mt="md">
            <Button variant="default" onClick={() => answer()}>
              {t("Cancel")}
            </Button>
            {choices.map(({ value, label, ...look }) => (
              <Button key={value} {...look} onClick={() => answer(value)}>
                {label}
              </Button>
            ))}
          </Group>
        </>
      ),
    });
  });
}

/** Saves. If that would break or move flows, it names them and asks first. */
export async function confirming<T>(save: (accept: string[]) => Promise<T>): Promise<T> {
  try {
    return await save([]);
  } catch (error) {
    if (!(error instanceof ApiError && codesOf(error).length)) throw error;
    if (await confirmed(t("Save this change?"), causeOf(error), t("Save anyway"))) return save(codesOf(error));
    throw new ApiError({ ...error.problem, advice: t("Nothing was saved.") });
  }
}

export function removalConfirmed(name: string, consequence: ReactNode, verb = t("Remove")) {
  return confirmed(t("Remove {{name}}?", { name }), consequence, verb);
}

/** Asks, and asks again if others use it. Tells whether it was removed. */
export async function removeAsking(name: string, consequence: string, remove: (force: boolean) => Promise<unknown>) {
  if (!(await removalConfirmed(name, consequence))) return false;
  try {
    await remove(false);
  } catch (error) {
    if (!failedAs(error, "dependents")) throw error;
    if (!(await removalConfirmed(name, causeOf(error), t("Remove anyway")))) return false;
    await remove(true);
  }
  return true;
}
