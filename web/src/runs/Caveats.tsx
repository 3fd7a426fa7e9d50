import { Badge } from "@mantine/core";

import type { Api } from "../api/client";
import { t } from "../i18n";

type Caveat = Api["RunRecord"]["caveats"][number];

const CAVEATS = {
  undone: { label: t("Undone"), about: t("An undo took back what it changed."), color: "gray" },
  forced: { label: t("Forced"), about: t("It ran with the brake lifted."), color: "orange" },
  accepted: { label: t("Doubt accepted"), about: t("It went on although rows may be wrong."), color: "orange" },
} satisfies Record<Caveat, object>;

/** What a run's status does not tell. It goes wherever a run is shown. */
export function Caveats({ of }: { of: { caveats?: Caveat[] } }) {
  return of.caveats?.map((caveat) => (
    <Badge key={caveat} variant="outline" color={CAVEATS[caveat].color} title={CAVEATS[caveat].about} flex="none">
      {CAVEATS[caveat].label}
    </Badge>
  ));
}

/** The same, for where only text fits. */
export function caveatWords({ caveats = [] }: { caveats?: Caveat[] }) {
  return caveats.map((caveat) => CAVEATS[caveat].label);
}
