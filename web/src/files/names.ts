/** The names of uploaded files, and how a node's `Path` says them. */

const SCHEME = "upload://";

/** As the server compares names: without letter case, and with each accent joined to its letter. */
function spelling(name: string) {
  return name.trim().toUpperCase().normalize("NFC");
}

export function named<T extends { name: string }>(files: T[], name: string) {
  return files.find((file) => spelling(file.name) === spelling(name));
}

/** Between brackets, a wildcard or a variable's brace stands for itself. */
export function pathOf(name: string) {
  return SCHEME + (/[*?{]/.test(name) ? name.replace(/[*?{[]/g, "[$&]") : name);
}

/** The one uploaded file that a `Path` names, if it does. */
export function fileAt<T extends { name: string }>(files: T[], path: string) {
  return files.find((file) => spelling(pathOf(file.name)) === spelling(path));
}

/** Whether a `Path` is the plain name of an uploaded file, with no pattern or variable. */
export function namesAnUpload(path: string) {
  return /^upload:\/\/[^*?{[]+$/i.test(path.trim());
}
