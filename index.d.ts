// Generated from the tool definitions in src/ by `npm run generate`. Do not edit.

/** The second argument of every call. It is the host's alone: never fill it from a model's words. */
export interface CallOptions {
  /** The workspace. By default the current folder. */
  cwd?: string;
  /** The whole environment of the programs that the call starts. By default `process.env`. */
  env?: Record<string, string | undefined>;
  /** Stops the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Hears how far long work has come, at most 20 times a second. */
  onProgress?: (progress: Progress) => void;
}

/** What a call resolves with when it could not do its work. */
export interface Failure {
  success: false;
  /** Names the thing, the cause and the next step. */
  error: string;
  code: ErrorCode;
}

/** Aborts every call under way, and resolves when their child processes are gone. Later calls work as before. */
export declare function close(): Promise<void>;

/**
 * Why a call failed.
 */
export type ErrorCode =
  | 'invalid-argument'
  | 'not-supported'
  | 'timeout'
  | 'aborted'
  | 'io'
  | 'internal'
  | 'file-not-found'
  | 'invalid-path'
  | 'path-traversal'
  | 'path-outside-workspace'
  | 'too-large'
  | 'parse-error'
  | 'unsupported-language'
  | 'program-not-found'
  | 'not-a-repository'
  | 'git-failed'
  | 'host-function-failed';

/**
 * How far a long call has come.
 */
export interface Progress {
  /**
   * The step under way, such as `parsing`.
   */
  phase: string;
  /**
   * Items finished in this step.
   */
  done: number;
  /**
   * Items in this step, when known.
   */
  total?: number;
  /**
   * The latest item, such as the name of a test.
   */
  message?: string;
}
