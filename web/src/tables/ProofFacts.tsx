import { Anchor, Text } from "@mantine/core";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { t } from "../i18n";
import { Fact } from "../ui/controls";
import { rowCount } from "../ui/format";
import { Message } from "../ui/Message";
import { When } from "../ui/When";

/** When a table's or a flow's rows last equalled their source. It goes inside a `dl`. */
export function ProofFacts({ proof }: { proof: Api["ProofState"] }) {
  const { provedWhen, provedBy, progress, reason } = proof;
  const mended = (proof.missing ?? 0) + (proof.different ?? 0) + (proof.removed ?? 0);
  const extra = proof.extra ?? 0;
  return (
    <>
      <Fact label={t("Last equal to its source")}>
        {provedWhen && (
          <Anchor component={Link} to={`/runs/${provedBy}`} inherit display="block">
            <When at={provedWhen} />
          </Anchor>
        )}
        {reason && (
          <Text span size="sm" c="dimmed">
            <Message of={proof} field="reason" />
          </Text>
        )}
      </Fact>
      {mended > 0 && <Fact label={t("Mended by that proof")}>{rowCount(mended)}</Fact>}
      {extra > 0 && <Fact label={t("Kept, though not in the source")}>{rowCount(extra)}</Fact>}
      {progress != null && <Fact label={t("Proof in slices")}>{`${Math.floor(progress * 100)}%`}</Fact>}
    </>
  );
}
