import { Container } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { focusManager, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { RouterProvider } from "react-router/dom";

import { api, type Api, call, failedAs, tenantId } from "../api/client";
import { queries, SESSION } from "../api/queries";
import { t } from "../i18n";
import { sayDoneBut } from "../ui/feedback";
import { Failure, Loading } from "../ui/states";
import { ROLE_NAMES } from "../users/calls";
import { LoginPage, NoTenant, ShutOut } from "./Login";
import { router } from "./routes";
import { type Session, SessionContext, ShutOutContext } from "./session";

const POLL = 10_000;

async function whoAmI() {
  try {
    return await call(api.GET("/api/v1/auth/me"));
  } catch (error) {
    if (failedAs(error, "signed-out")) return null;
    throw error;
  }
}

/** Shows the app to a member of the address's tenant. If that access ends, the page stays, with its unsaved work. */
export function Gate() {
  const { data: me, error, refetch } = useQuery({ queryKey: SESSION, queryFn: whoAmI, refetchInterval: POLL });
  const tenant = me?.tenants.find((each) => each.id === tenantId);
  const [last, setLast] = useState<Session>();
  // Another user logged in from another tab. The rows on this page, and in its cache, were not read for them.
  const replaced = Boolean(last && me && me.id !== last.me.id);
  useEffect(() => {
    if (replaced) location.reload();
  }, [replaced]);
  if (me && tenant && me !== last?.me && !replaced) setLast({ me, tenant });
  const first = tenantId ? undefined : me?.tenants[0];
  useEffect(() => {
    if (first) location.replace(`/t/${first.id}/`);
  }, [first]);
  useQuiet(me !== undefined && !tenant, refetch);
  useRoleChanges(last?.tenant);

  if (last)
    return (
      <SessionContext value={last}>
        <ShutOutContext value={!tenant}>
          <RouterProvider router={router} />
        </ShutOutContext>
        {!tenant && <ShutOut name={last.me.name} isLoggedIn={Boolean(me)} />}
      </SessionContext>
    );
  if (me === null) return <LoginPage />;
  if (me && !first) return <NoTenant me={me} />;
  if (!error) return <Loading />;
  return (
    <Container size="xs" py="xl">
      <Failure error={error} retry={refetch} />
    </Container>
  );
}

/** Stops all polling while there is no access: no query polls, or tries again, on a page that is out of focus. */
function useQuiet(isShutOut: boolean, askAgain: () => unknown) {
  useEffect(() => {
    if (!isShutOut) return;
    focusManager.setFocused(false);
    return () => {
      focusManager.setFocused(undefined);
      void queries.invalidateQueries(undefined, { cancelRefetch: false });
    };
  }, [isShutOut]);
  // The user may have logged in from another tab.
  useWindowEvent("focus", () => isShutOut && askAgain());
}

/** Says that the role has changed. It and the groups decide what the server shows, so all is read again. */
function useRoleChanges(tenant?: Api["Membership"]) {
  const known = useRef(tenant);
  useEffect(() => {
    const before = known.current;
    known.current = tenant;
    if (!before || !tenant || (before.role === tenant.role && String(before.groups) === String(tenant.groups))) return;
    queries.removeQueries({ type: "inactive" });
    void queries.invalidateQueries();
    if (before.role === tenant.role) return;
    const title = t("Your role is now {{role}}", { role: ROLE_NAMES[tenant.role] });
    sayDoneBut(title, t("What you have not saved stays on this page until you leave it."));
  }, [tenant]);
}
