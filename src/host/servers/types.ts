export interface McpTool {
  name: string;
  description?: string;
  inputSchema: object;
  outputSchema?: object;
}

/** What we use of a client, which both versions of the MCP SDK have. */
export interface McpClient {
  listTools(params?: { cursor: string }): Promise<{ tools: McpTool[]; nextCursor?: string }>;
  callTool(params: { name: string; arguments?: Record<string, unknown> }): Promise<unknown>;
}

export interface Server {
  /** Connected. It stays its owner's to close. */
  client: McpClient;
  /** The tools that change nothing. Every other is an effect. */
  queries?: readonly string[];
}

/** One from a servers file. A tool that is left out does not exist for a guest. */
export interface RestrictedServer extends Server {
  only?: readonly string[];
  except?: readonly string[];
}
