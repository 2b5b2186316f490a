import type { Context } from './tool.js';

/** An MCP resource, served as JSON. */
export interface Resource {
  /** With `{name}` parts, it is a template. */
  uri: string;
  name: string;
  description: string;
  /** See `Tool.isOffered`. */
  isOffered?(context: Context): boolean | Promise<boolean>;
  /** `parts` are the template's, decoded and not yet checked. */
  read(context: Context, parts: Readonly<Record<string, string>>): Promise<object>;
}
