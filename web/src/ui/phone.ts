import { useMediaQuery } from "@mantine/hooks";

/** The width at which `phone.css` takes over. */
export const PHONE = "(max-width: 47.99em)";

export function usePhone() {
  return useMediaQuery(PHONE, false, { getInitialValueInEffect: false });
}
