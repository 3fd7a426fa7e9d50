import { Fragment } from "react";
import { Link } from "react-router";

/** Names in a line, each a link to its page under `to`. */
export function Links({ to, items }: { to: string; items: { id: number; body: { nome: string } }[] }) {
  if (!items.length) return "–";
  return items.map(({ id, body }, place) => (
    <Fragment key={id}>
      {place > 0 && ", "}
      <Link to={`${to}/${id}`} title={body.nome}>
        {body.nome}
      </Link>
    </Fragment>
  ));
}
