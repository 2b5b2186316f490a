import type { Context } from './tool.js';

/** Something to read by its address, declared once. It is served as JSON. */
export interface Resource {
  /** With `{name}` parts, it is a template. */
  uri: string;
  name: string;

  description: string;
  /** As a tool's. */
  isOffered?(context: Context): boolean | Promise<boolean>;
  /** `parts` are the template's, decoded and not yet checked. */
  read(context: Context, parts: Readonly<Record<string, string>>): Promise<object>;
}
