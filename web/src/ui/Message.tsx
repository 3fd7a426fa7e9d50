/** Any message of the server's, with names in place of `flow:21`, and links in place of commands. */
import { Anchor } from "@mantine/core";
import { Fragment, type ReactNode, use } from "react";
import { Link, useInRouterContext } from "react-router";

import { type Api, tenantId } from "../api/client";
import { queries, SESSION } from "../api/queries";
import { type Kind, type Resource, useResourceMap } from "../api/resources";
import { SessionContext } from "../shell/session";
import { sentence } from "./format";
import { type Marked, partsOf } from "./marks";
import { type Origin, pageOf, remedyLink, unnamed } from "./remedies";

/** `aside` opens another tab, so that a form keeps its edits. `none` is for a message inside a button or a tooltip. */
type Links = "here" | "aside" | "none";

interface Props<Field extends string> {
  of: Marked<NoInfer<Field>>;
  /** `message`, unless it is given. */
  field?: Field;
  /** The run that it comes from, whose flow a remedy may be about. */
  from?: Origin;
  links?: Links;
  /** Without a capital letter. */
  asIs?: boolean;
}

export function Message<Field extends string = "message">({ of, field, from, links = "here", asIs }: Props<Field>) {
  const role = useRole();
  return parts(of, field, asIs).map((part, place) => {
    if (typeof part === "string") return part;
    if (part.subject) return <Subject key={place} of={part.subject} links={links} />;
    const link = links !== "none" && part.remedy && remedyLink(part.remedy, role, from);
    return (
      <Fragment key={place}>
        {part.instead ?? part.text}
        {link && (
          <>
            {" "}
            <Way to={link.to} links={links}>
              {link.label}
            </Way>
          </>
        )}
      </Fragment>
    );
  });
}

/** For where only a string fits. It has the names that the page has read so far. */
export function plainMessage<Field extends string = "message">(of: Marked<NoInfer<Field>>, field?: Field) {
  const named = (ref: Api["Ref"]) =>
    nameOf(queries.getQueryData<Resource<Kind>[]>(["resources", ref[0]])?.find(({ id }) => id === ref[1])) ??
    unnamed(ref);
  return parts(of, field)
    .map((part) => (typeof part === "string" ? part : part.subject ? named(part.subject) : (part.instead ?? part.text)))
    .join("");
}

function parts<Field extends string>(of: Marked<Field>, field = "message" as Field, asIs = false) {
  const found = partsOf(of[field] ?? "", of.marks?.[field]);
  return found.map((part, place) => (typeof part === "string" && !place && !asIs ? sentence(part) : part));
}

function nameOf(resource?: Resource<Kind>) {
  return resource && "nome" in resource.body ? resource.body.nome : undefined;
}

/** A resource by its name. */
export function Subject({ of, links = "here" }: { of: Api["Ref"]; links?: Links }) {
  const found = useResourceMap(of[0] as Kind).get(Number(of[1]));
  const name = nameOf(found) ?? unnamed(of);
  if (!found || links === "none") return name;
  return (
    <Way to={pageOf(of)} links={links}>
      {name}
    </Way>
  );
}

/** Notifications and questions stand outside the session and the router. */
function useRole() {
  const known = () => queries.getQueryData<Api["Me"] | null>(SESSION)?.tenants.find(({ id }) => id === tenantId);
  return (use(SessionContext)?.tenant ?? known())?.role;
}

function Way({ to, links, children }: { to: string; links: Links; children: ReactNode }) {
  const look = { inherit: true, c: "inherit", fw: 600, underline: "always", children } as const;
  if (useInRouterContext() && links === "here") return <Anchor component={Link} to={to} {...look} />;
  return <Anchor href={`/t/${tenantId}${to}`} target="_blank" {...look} />;
}
