export default function CredentialPage() {
  return null;
}
